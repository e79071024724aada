"""Two branches of a translated manual, with real git, and a model that rewords every line each time it is asked."""

import itertools
import random
import re
import shutil
import subprocess

import pytest

from ditto.files.branch_merging import with_corrections
from ditto.files.conflicts import Sides

WORKFLOW = """
    on_failure: continue
    tasks:
      - id: translate
        for_each: "{{ files('docs/*.md') }}"
        tasks:
          - {id: pieces, for_each: "{{ item.text.split('\\n\\n') }}", as: piece, prompt: "{{ piece }}"}
        output: "{{ tasks.pieces.output | join('\\n\\n') }}\\n"
        write: "fr/{{ item.name }}"
"""
RECORDING = "w.recording.yaml"
PAGE = "\n\n".join("\n".join(f"piece {piece} line {line}" for line in range(6)) for piece in range(4))


class Repository:
    def __init__(self, project, model):
        self.project, self.model = project, model

    def git(self, *arguments, code=0):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *arguments]
        done = subprocess.run(command, cwd=self.project.folder, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    def run(self, *flags):
        shutil.rmtree(self.project / ".ditto", ignore_errors=True)  # as in a fresh clone
        before = len(self.model.requests)
        done = self.project.ditto("run", "w.yaml", *flags)
        done.calls = len(self.model.requests) - before
        return done

    def commit(self, *edits):
        """Each edit is a file, a text and its replacement, and is followed by a run."""
        for name, old, new in edits:
            self.project.edit(old, new, name)
            assert self.run("--record").code == 0
        self.git("add", "--all")
        self.git("commit", "-m", "Edit")

    def merge(self, ours, theirs, code=1, style="merge"):
        self.git("switch", "-c", "other")
        self.commit(*theirs)
        self.git("switch", "-")
        self.commit(*ours)
        self.git("-c", f"merge.conflictStyle={style}", "merge", "other", code=code)

    def french(self):
        return re.sub(r" \(\d+\)", "", self.project.read("fr/a.md")).strip()

    def wanted(self):
        return self.project.read("docs/a.md").upper()


def reword(piece, line=0, word="new"):
    return "docs/a.md", f"piece {piece} line {line}", f"piece {piece} {word} {line}"


def correct(piece, line, words):
    return "fr/a.md", f"PIECE {piece} LINE {line}", words


@pytest.fixture
def repo(project, model):
    calls = itertools.count()
    model.answer = lambda asked: re.sub(r"(?m)$", f" ({next(calls)})", asked.prompt.strip().upper())
    for name, text in {
        "w.yaml": WORKFLOW,
        "docs/a.md": PAGE,
        "docs/b.md": "another page",
        ".gitignore": ".ditto",
    }.items():
        project.write(name, text)
    repo = Repository(project, model)
    repo.git("init")
    assert repo.run("--record").code == 0
    repo.commit()
    return repo


@pytest.mark.parametrize("then", ["nothing", "no git", "--ours"])
def test_edits_to_two_pieces_cost_nothing_and_keep_both_sides_corrections(project, repo, then):
    repo.merge([reword(0), correct(0, 3, "ours")], [reword(2), correct(2, 3, "theirs")], style="diff3")
    refused = repo.run("--check")
    assert refused.code == 2 and "run with --record" in refused.err
    assert project.ditto("plan", "w.yaml", "--record", "--format", "json").json["calls"]["paid"] == 0
    if then == "--ours":
        repo.git("checkout", then, RECORDING)
    elif then == "no git":  # so only the markers tell the sides apart
        shutil.rmtree(project / ".git")
    done = repo.run("--record")
    assert (done.code, done.calls, repo.run("--check").code) == (0, 0, 0)
    assert repo.french() == repo.wanted().replace("PIECE 0 LINE 3", "ours").replace("PIECE 2 LINE 3", "theirs")
    assert project.read(RECORDING).count("- task:") == 5 and not re.search("<<<|other_", project.read(RECORDING))


@pytest.mark.parametrize("take", [None, "--theirs"])
def test_edits_to_one_piece_ask_once_and_clear_the_markers(project, repo, take):
    repo.merge([reword(1, 0), correct(3, 3, "kept")], [reword(1, 5), correct(3, 3, "kept")])
    assert "<<<<<<<" in project.read("fr/a.md")
    if take:
        repo.git("checkout", take, "fr/a.md")
    done = repo.run("--record")
    assert (done.code, done.calls, repo.run("--check").code) == (0, 1, 0)
    assert repo.french() == repo.wanted().replace("PIECE 3 LINE 3", "kept")


def test_a_check_fails_a_page_from_one_side_with_a_recording_from_the_other(repo):
    repo.merge([reword(1, word="ours")], [reword(1, word="theirs")])
    repo.git("checkout", "--theirs", "docs/a.md", RECORDING)
    assert repo.run("--check").code == 1
    repo.git("checkout", "--ours", "fr/a.md")
    repo.git("commit", "-am", "Merge")
    assert repo.run("--check").code == 1
    assert repo.run("--record").calls == 0 and repo.french() == repo.wanted() and repo.run("--check").code == 0


def test_both_sides_outlast_a_run_that_does_not_reach_the_file(project, repo):
    repo.merge([reword(1, 0)], [reword(1, 5)])
    assert repo.run("--record", "--limit", 1).code == 0 and "<<<<<<<" not in project.read(RECORDING)
    shutil.rmtree(project / ".git")
    assert repo.run("--record").code == 0 and repo.french() == repo.wanted()


def test_a_correction_of_a_line_that_the_other_side_changed_is_a_conflict(project, repo):
    repo.merge([reword(0), correct(2, 3, "ours")], [reword(2, 3)])
    marked, done = project.read("fr/a.md"), repo.run("--record")
    assert done.code and "Keep your edits: ditto resume" in done.err and project.read("fr/a.md") == marked
    assert project.ditto("resume", "last", "--keep-edits").code == 0
    assert repo.french() == repo.wanted().replace("PIECE 2 NEW 3", "ours")


def test_markers_between_two_corrections_are_left_for_a_person(project, repo):
    repo.merge([correct(1, 1, "ours")], [correct(1, 1, "theirs")])
    marked, checked = project.read("fr/a.md"), repo.run("--check", "--json")
    assert checked.code == 1 and "fr/a.md has git's conflict markers" in checked.err
    assert "the artifact" not in checked.err + str(checked.json["failures"])
    done = repo.run("--record", "--keep-edits")
    assert done.code and project.read("fr/a.md") == marked and done.err.count("Resolve them by hand") == 1


def test_markers_that_ditto_itself_wrote_are_text(project):
    workflow = 'tasks: [{id: a, value: "title\\n<<<<<<< a\\n1\\n=======\\n2\\n>>>>>>> b\\n", write: git.md}]'
    project.run(workflow, "--record")
    project.edit("title", "Title", "git.md")
    assert project.ditto("run", "w.yaml", "--check").code == 0


def test_a_recording_that_git_merges_by_itself_is_right(repo):
    repo.merge([reword(0), correct(3, 3, "ours")], [("docs/b.md", "another", "a second")], code=0)
    assert repo.run("--check").code == 0
    assert (repo.run("--record").calls, repo.git("status", "--porcelain")) == (0, "")


def test_a_reply_that_one_side_corrected_wins(project, repo):
    repo.merge([reword(0)], [reword(2), (RECORDING, "PIECE 3 LINE 3", "better")])
    assert repo.run("--record").calls == 0 and repo.french() == repo.wanted().replace("PIECE 3 LINE 3", "better")


def pieces_in(project):
    return re.findall(r"\[user\]\n +piece (\d)", project.read(RECORDING))


def test_replies_stay_in_the_order_of_the_page(project, repo):
    assert pieces_in(project) == list("0123")
    before = project.read(RECORDING)
    assert repo.run("--record", "--limit", 2).calls == 0 and project.read(RECORDING) == before
    repo.commit(reword(1))
    assert pieces_in(project) == list("0123")
    assert not re.search(r"(?mi)^[-+].*piece [023]", repo.git("show", "--", RECORDING))


def test_the_recording_is_the_same_whichever_run_finishes_first(project, model):
    project.write(
        "w.yaml",
        """
        inputs: {n: {type: integer}}
        tasks: [{id: a, for_each: [{n: "{{ inputs.n }}", m: 1}, {n: "{{ inputs.n }}", m: 2}], prompt: "{{ item }}"}]
        """,
    )
    recordings = set()
    for order in ("123", "312"):
        for n in order:
            assert project.ditto("run", "w.yaml", "--record", "--only", "a", "-i", f"n={n}").code == 0
        recordings.add(project.read(RECORDING))
        (project / RECORDING).unlink()
    assert [each.count("- task:") for each in recordings] == [6]


@pytest.mark.parametrize("seed", range(60))
def test_corrections_survive_when_neighbouring_pieces_change_length(seed):
    rng = random.Random(seed)

    def piece(name):
        return [f"{name} {number}." for number in range(rng.randint(3, 6))]

    def page(*pieces):
        return "\n\n".join(itertools.chain(["title"], *pieces)) + "\n"

    first, second, ours, theirs = map(piece, ("first", "second", "ours", "theirs"))
    new = page(ours, theirs)
    corrected = new.replace(f"\n\n{rng.choice(theirs)}", rng.choice(["", "\n\nbetter"]))
    corrected = corrected.replace(rng.choice(ours), rng.choice(["best", ours[0] + "!"])) if seed % 2 else corrected
    written = Sides(page(ours, second), page(first, theirs))
    assert with_corrections(new, corrected, written, edits_win=False) == corrected
    assert with_corrections(new, written.theirs, written, edits_win=False) == new
