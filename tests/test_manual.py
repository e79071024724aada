"""A month in a translated manual, with the example's workflow, and a fresh clone for each step."""

import random
import shutil
import subprocess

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
    return translated(text, order.split()[2].rstrip(".").lower()).strip()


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
    project.write("0/translate.yaml", (EXAMPLES / "translate/translate.yaml").read_text() + "on_failure: continue\n")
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
