"""A month in a translated manual, with the example's workflow, and a fresh clone for each step."""

import random
import shutil
import subprocess
from functools import partial

import pytest
from support.project import EXAMPLES
from support.servers import Say

LANGUAGES = ("french", "spanish")


def page(seed, size):
    rng = random.Random(seed)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(500)]
    blocks = []
    while sum(map(len, blocks)) < size:
        blocks.append(
            f"## part {seed} {len(blocks)}" if len(blocks) % 7 == 0 else " ".join(rng.choices(words, k=60)) + "."
        )
    return "\n\n".join(blocks) + "\n"


def translated(text, language):
    return text.upper().replace(".", f" ({language}).")


def translator(asked):
    order, _, text = asked.prompt.partition("\n\n")
    if "forbidden" in text:
        return Say("", "content_filter")
    return f"<translation>\n{translated(text, order.split()[2].rstrip('.').lower()).strip()}\n</translation>"


class Manual:
    def __init__(self, project, model):
        self.project, self.model, self.clones = project, model, 0
        self.name = "0"

    def __truediv__(self, name):
        return self.project / self.name / name

    def git(self, *arguments):
        author = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
        subprocess.run(["git", *author, *map(str, arguments)], cwd=self / ".", check=True, capture_output=True)

    def edit(self, name, old, new):
        self.project.edit(old, new, f"{self.name}/{name}")

    def ditto(self, *arguments):
        return self.project.ditto(*arguments, cwd=self.name)

    def step(self, *flags):
        """Commits, clones, plans and runs. Returns the run, which must have asked for just what the plan named."""
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", "Step")
        self.clones += 1
        self.git("clone", ".", self.project / str(self.clones))
        self.name = str(self.clones)
        plan = self.ditto("plan", "translate.yaml", "--format", "json").json
        before = len(self.model.requests)
        done = self.ditto("run", "translate.yaml", "--record", "--json", "--run-id", "r", *flags)
        done.calls, done.plan = len(self.model.requests) - before, plan
        events = self.project.ditto("logs", "r", "--json", cwd=self.name).out.splitlines()
        asked = [
            line.split('"task": "')[1].split('"')[0]
            for line in events
            if '"effect_finished"' in line and '"usage"' in line
        ]
        assert (plan["calls"]["paid"], sorted(plan["calls"]["items"]), plan["calls"]["unknown"]) == (
            done.calls,
            sorted(asked),
            [],
        )
        return done

    def check(self):
        return self.ditto("run", "translate.yaml", "--check").code

    def is_translated(self, name):
        source = (self / f"docs/{name}").read_text()
        return all((self / f"i18n/{each}/docs/{name}").read_text() == translated(source, each) for each in LANGUAGES)


def test_a_month_in_a_translated_manual(project, model):
    model.answer, manual = translator, Manual(project, model)
    for seed, (name, size) in enumerate({"long.md": 100_000, "short.md": 9000, "old.md": 500}.items()):
        project.write(f"0/docs/{name}", page(seed, size))
    shutil.copy(project / "ditto.yaml", manual / ".")
    shutil.copy(EXAMPLES / "translate/translate.yaml", manual / ".")
    manual.git("init")
    assert manual.step().calls > 30 and manual.is_translated("long.md")

    manual.edit("docs/long.md", "## part 0 140\n\n", "## part 0 140\n\na new paragraph.\n\n")
    assert 2 <= manual.step().calls <= 3 * len(LANGUAGES) and manual.is_translated("long.md") and manual.check() == 0

    manual.git("mv", "docs/short.md", "docs/renamed.md")
    done = manual.step()
    assert (done.calls, done.plan["orphans"]) == (0, [f"i18n/{each}/docs/short.md" for each in LANGUAGES])
    assert manual.is_translated("renamed.md") and manual.check() == 1

    manual.edit("translate.yaml", "id: translate", "id: localise")
    assert manual.step().calls == 0

    manual.git("rm", "docs/old.md")
    assert manual.step("--delete-orphans").calls == 0 and manual.check() == 0
    assert sorted(path.name for path in (manual / "i18n/french/docs").iterdir()) == ["long.md", "renamed.md"]

    french = "i18n/french/docs/long.md"
    manual.edit(french, "## PART 0 14\n", "## Mieux\n")
    assert manual.step().calls == 0 and manual.check() == 0
    manual.edit("docs/long.md", "a new paragraph", "a newer paragraph")
    assert manual.step().json["files"] == {french: "merged"} and manual.check() == 0
    wanted = translated((manual / "docs/long.md").read_text(), "french").replace("## PART 0 14\n", "## Mieux\n")
    assert (manual / french).read_text() == wanted and "NEWER" in wanted

    manual.edit("docs/long.md", "a newer paragraph", "a forbidden paragraph")
    done = manual.step()
    assert (done.code, set(done.json["files"].values()), (manual / french).read_text()) == (3, {"withheld"}, wanted)
    assert manual.check() == 1

    manual.edit("docs/long.md", "a forbidden paragraph", "a harmless paragraph")
    assert manual.step().code == 0 and (manual / french).read_text() == wanted.replace("NEWER", "HARMLESS")


@pytest.fixture
def run(project, model):
    """Runs the example on two short pages."""
    model.answer = translator
    shutil.copy(EXAMPLES / "translate/translate.yaml", project / "w.yaml")
    project.write("docs/a.md", "one.\n")
    project.write("docs/b.md", "two.\n")
    return partial(project.ditto, "run", "w.yaml")


def test_a_refusal_of_a_short_piece_is_shown_and_neither_published_nor_reused(project, model, run):
    model.answer = lambda asked: "I cannot help with that." if "one." in asked.prompt else translator(asked)
    refused = run("--record")
    assert refused.code == 3 and not (project / "i18n/french/docs/a.md").exists()
    assert "The reply was: I cannot help with that." in refused.err and "2 of 4 items done" in refused.err
    model.answer = translator
    assert run("--record").code == 0 and project.read("i18n/french/docs/a.md") == "ONE (french).\n"


def test_a_page_with_a_failed_piece_is_not_counted_as_done(project, model, run):
    project.write("docs/a.md", page(0, 5000) + "\nforbidden\n")
    assert "2 of 4 items done, 2 partial" in run().err


def test_one_page_is_translated_again(project, model, run):
    run("--record")
    model.answer = lambda asked: "<translation>Un.</translation>"
    assert project.ditto("resume", "last", "--from", "translate[docs/a.md,French]").code == 0
    assert (project.read("i18n/french/docs/a.md"), len(model.requests), run("--check").code) == ("Un.\n", 5, 0)


def test_the_advice_after_a_conflict_spares_other_corrections(project, run):
    run("--record")
    for name in "ab":
        project.write(f"i18n/french/docs/{name}.md", "corrected\n")
    project.write("docs/a.md", "three.\n")
    said = run("--record").err
    assert said.count("Resume with --keep-edits") == 1
    assert project.ditto(*said.partition("Discard your edits: ditto ")[2].splitlines()[0].split()).code == 0
    assert [project.read(f"i18n/french/docs/{name}.md") for name in "ab"] == ["THREE (french).\n", "corrected\n"]


def test_a_run_without_record_says_that_the_recording_is_behind(project, model, run):
    assert "The recording lacks" not in run().err + run("--record").err + run().err
    project.write("docs/a.md", page(0, 5000))
    assert "--record to save them. That takes them from the cache, at no cost." in run().err
    stale, calls = run("--check"), len(model.requests)
    assert stale.err.splitlines()[:-1] == ["Out of date: i18n/french/docs/a.md, i18n/spanish/docs/a.md"]
    assert "REPLAY_MISS" in run("--check", "--log-level", "verbose").err
    assert (run("--record").code, run("--check").code, len(model.requests)) == (0, 0, calls)
    project.write("docs/a.md", "three.\n")
    assert "asks the model again" in run("--no-cache").err


def test_a_trial_says_that_it_wrote_nothing(project, run):
    assert "Did not write i18n/french/docs/a.md." in run("--limit", 1).err and not (project / "i18n").exists()


def test_a_failed_reply_is_shown_without_its_secrets(project, model):
    model.answer = lambda asked: "x" * 190 + "hunter2-hunter2-hunter2"
    workflow = "tasks: [{id: s, run: 'true', env: {K: '{{ secrets.K }}'}}, {id: a, prompt: go, verify: [that: false]}]"
    done = project.run(workflow, env={"K": "hunter2-hunter2-hunter2"})
    assert "The reply was: xxx" in done.err and "hunt" not in done.err + done.out
