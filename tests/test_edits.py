"""`write` keeps what people have done to its files, and knows which files it has written."""

import os
import shutil
import signal

import pytest
from support.project import eventually

import ditto
from ditto.files import disk

COPY = """tasks: [{id: a, value: "{{ read('in.md') | upper }}", write: out.md}]"""
PAGES = """tasks: [{id: a, for_each: "{{ files('docs/*') }}", value: "{{ item.text | upper }}", write: "out/{{ item.stem }}"}]"""


def text(words):
    return "".join(f"{word}\n" for word in words.split())


@pytest.fixture(params=["state folder", "recording"])
def build(request, project, run):
    """Runs COPY on these lines, with the record of earlier runs in only one of its two places."""
    project.write("w.yaml", COPY)

    def build(words, *flags):
        project.write("in.md", text(words))
        if request.param == "recording":
            shutil.rmtree(project / ".ditto", ignore_errors=True)
            flags = (*flags, "--record") if "--check" not in flags else flags
        return run(*flags)

    return build


def in_folder(project, done, name):
    return (project / done.json["artifacts"] / name).read_bytes().decode()


def test_edits_survive_new_content_a_second_edit_and_a_revert(project, build):
    build("a b c d")
    project.write("out.md", text("mine B C D"))
    assert (build("a b c d").json["files"], build("a b c d", "--check").code) == ({"out.md": "kept"}, 0)
    assert list(build("a b c x", "--check").json["differences"]) == ["out.md"]
    assert (build("a b c x").json["files"], project.read("out.md")) == ({"out.md": "merged"}, text("mine B C X"))
    project.write("out.md", text("mine B C also"))
    assert (build("a y c x").code, project.read("out.md")) == (0, text("mine Y C also"))
    assert (build("a b c x new").code, project.read("out.md")) == (0, text("mine B C also NEW"))


@pytest.mark.parametrize(("flag", "left"), [("--keep-edits", "mine B Y"), ("--overwrite", "X B Y")])
def test_a_clash_keeps_both_until_a_person_chooses(project, build, flag, left):
    build("a b c")
    project.write("out.md", text("mine B C"))
    for _ in range(2):
        clash = build("x b y")
        assert (clash.failures, project.read("out.md")) == ({"a": "WRITE_CONFLICT"}, text("mine B C"))
    assert in_folder(project, clash, "written/out.md") == text("X B Y") and flag in clash.err
    assert build("x b y", "--check").code == 1
    assert in_folder(project, build("x b y", flag), "replaced/out.md") == text("mine B C")
    assert (build("x b y").code, project.read("out.md")) == (0, text(left))


@pytest.mark.parametrize(
    "save", [lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip], ids=["Notepad", "no last newline"]
)
def test_an_editors_habits_are_no_edit_and_are_kept(project, build, save):
    build("a b c")
    project.write("out.md", save(text("A B C")).encode())
    assert build("a b c").json["files"] == build("x b y").json["files"] == {}
    assert (project / "out.md").read_bytes() == save(text("X B Y")).encode()
    project.write("out.md", save(text("X mine Y")).encode())
    assert (build("x b z").code, (project / "out.md").read_bytes()) == (0, save(text("X mine Z")).encode())


def test_a_file_with_no_record_is_replaced_and_a_copy_kept(project, build):
    project.write("out.md", "older")
    done = build("a")
    assert (project.read("out.md"), in_folder(project, done, "replaced/out.md")) == ("A\n", "older")
    assert "Replaced out.md" in done.err and build("b").json["files"] == {}
    (project / "out.md").unlink()
    assert (build("b").code, project.read("out.md")) == (0, "B\n")


@pytest.mark.parametrize(
    "tasks",
    [
        "{id: a, value: new, write: out, overwrite: true}",
        "{id: g, overwrite: true, tasks: [{id: a, value: new, write: out, repeat: {until: true, max: 1}}]}",
        """{id: a, value: "{{ read('out') and 'new' }}", write: out}""",
        """{id: r, value: "{{ read('out') }}"}, {id: s, value: "{{ tasks.r.output }}"}, {id: a, for_each: "{{ [tasks.s.output] }}", value: new, write: "{{ 'out' }}"}""",
        "{id: a, run: sed s/mine/new/ out, write: out}",
    ],
)
def test_a_task_that_has_read_the_file_or_may_overwrite_replaces_it(project, run, tasks):
    project.run("tasks: [{id: a, value: old, write: out}]")
    project.write("out", "mine")
    project.write("w.yaml", f"tasks: [{tasks}]")
    assert (run().code, project.read("out")) == (0, "new")


def test_an_unrelated_reader_does_not_count(project, run):
    project.run("tasks: [{id: a, value: old, write: out}]")
    project.write("out", "mine")
    project.write("w.yaml", """tasks: [{id: index, value: "{{ read('out') }}"}, {id: a, value: new, write: out}]""")
    assert (run().failures, project.read("out")) == ({"a": "WRITE_CONFLICT"}, "mine")


def test_a_file_that_is_not_text_is_kept_whole_or_clashes(project, run):
    project.run(r"""tasks: [{id: a, run: "printf 'a\\377\\n\\nb\\n'", write: out}]""", "--record")
    project.write("out", mine := b"z\xff\n\nb\n")
    assert (run().json["files"], "text:" in project.read("w.recording.yaml")) == ({"out": "kept"}, False)
    project.edit("nb", "nc")
    assert (run().failures, (project / "out").read_bytes()) == ({"a": "WRITE_CONFLICT"}, mine)


def test_a_merge_that_would_not_parse_is_a_clash(project, run):
    project.write("in.md", "a:\n  b: 1\n\n\n")
    project.run(COPY.replace("out.md", "out.yaml"))
    project.write("out.yaml", "A: mine\n")
    project.write("in.md", "a:\n  b: 1\n  c: 2\n")
    assert (run().failures, project.read("out.yaml")) == ({"a": "WRITE_CONFLICT"}, "A: mine\n")


def test_without_git_nothing_is_lost(project, build):
    build("a b c")
    project.write("out.md", text("mine B C"))
    project.env["PATH"] = "/nowhere"
    done = build("a b x")
    assert "git cannot be run" in done.err and project.read("out.md") == text("mine B C")


def test_a_checkout_of_an_older_version_is_no_edit(project, run):
    project.write("w.yaml", COPY)
    for words in ("a b c", "a b x"):
        project.write("in.md", text(words))
        run()
    project.write("out.md", text("A B C"))
    (project / "w.yaml").touch()
    assert (run().code, project.read("out.md")) == (0, text("A B X"))
    project.write("in.md", text("a b y"))
    for _ in range(2):  # the committed edit comes back in each new checkout
        project.write("out.md", text("mine B X"))
        assert (run("--run-id", f"r{_}").code, project.read("out.md")) == (0, text("mine B Y"))
    project.write("out.md", text("mine B X"))
    assert (project.ditto("resume", "r1").code, project.read("out.md")) == (0, text("mine B Y"))


@pytest.mark.parametrize("older", ["a b", "placeholder b"])
def test_going_back_to_an_older_version_by_hand_is_an_edit(project, run, older):
    project.write("w.yaml", COPY)
    project.write("out.md", text("PLACEHOLDER B"))
    for words in ("a b", "x b"):
        project.write("in.md", text(words))
        run()
    project.write("out.md", text(older.upper()))
    assert run().json["files"] == {"out.md": "kept"}
    project.write("in.md", text("x y"))
    assert (run().code, project.read("out.md")) == (0, text(older.upper().replace("B", "Y")))


def die_around_the_write(replace=disk.replace):
    def dying(path, content):
        if os.environ["DIE"] == "after":
            replace(path, content)
        os.kill(os.getpid(), signal.SIGKILL)

    disk.replace = dying


@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("is_edited", [False, True])
def test_a_kill_around_the_write_confuses_nothing(project, run, moment, is_edited):
    project.write("in.md", text("a b c"))
    project.run(COPY)
    project.write("in.md", text("a b x"))
    assert run(setup=die_around_the_write, env={"DIE": moment}).code == -signal.SIGKILL
    if is_edited:
        project.edit("A", "mine", "out.md")
    else:
        project.write("in.md", text("a b y"))
    assert (run().code, project.read("out.md")) == (0, text("mine B X" if is_edited else "A B Y"))


def test_a_change_by_the_runs_own_command_is_no_edit(project, build):
    project.write("w.yaml", COPY.replace("}]", "}, {id: sign, run: 'echo signed | tee -a o*.md'}]"))
    for word in "aab":
        assert (build(word).code, project.read("out.md")) == (0, text(f"{word.upper()} signed"))


def test_an_edit_made_while_the_run_waits_is_not_put_down_to_a_command(project, run):
    project.write("in.md", text("a b c"))
    running = project.start(COPY.replace("}]", "}, {id: tidy, run: touch out.md, approval: true}]"), "--wait")
    eventually(lambda: "approval" in running.err)
    project.write("out.md", text("mine B C"))
    project.ditto("approve", "r", "tidy")
    running.wait()
    assert (run("--only", "a").code, project.read("out.md")) == (0, text("mine B C"))


def test_approval_is_no_leave_to_drop_an_edit(project):
    project.write("in.md", text("a b c"))
    project.run(COPY, "--run-id", "first")
    project.write("out.md", text("mine B C"))
    project.write("in.md", text("a b x"))
    project.run(COPY.replace("write:", "approval: true, write:"))
    project.ditto("approve", "r", "a")
    assert (project.resume().code, project.read("out.md")) == (0, text("mine B X"))


@pytest.mark.parametrize("again", [("resume", "last"), ("run", "w.yaml", "--cache"), ("run", "w.yaml", "--record")])
def test_settling_a_clash_costs_no_call(project, model, run, again):
    project.run("tasks: [{id: a, prompt: one, write: out}]")
    project.write("out", "mine")
    project.edit("one", "two")
    assert run(*again[2:]).failures == {"a": "WRITE_CONFLICT"}
    assert (project.ditto(*again, "--overwrite").code, project.read("out"), len(model.requests)) == (0, "re: two", 2)


def test_two_workflows_share_the_record_but_not_their_orphans(project, run):
    project.write("docs/a", "a")
    project.write("docs/b", "b")
    project.write("w.yaml", PAGES)
    project.write("other.yaml", "tasks: [{id: a, value: other, write: out/a}]")
    run()
    (project / "docs/b").unlink()
    other = project.ditto("run", "other.yaml", "--json", "--delete-orphans")
    assert (other.json["files"], project.read("out/a")) == ({}, "other")
    assert (run().json["files"], project.read("out/a")) == ({"out/b": "orphan"}, "A")


def test_no_secret_is_remembered_or_copied(project, run):
    project.write("out", f"old {(key := 'sk-canary-0123456789abcdef')}")
    project.env["OPENAI_API_KEY"] = key
    project.run('tasks: [{id: a, value: "one\\n\\ntwo\\n", write: out}]', "--record")
    project.write("out", f"{key}\n\ntwo\n")
    project.edit("two", "three")
    assert (run().code, project.read("out")) == (0, f"{key}\n\nthree\n")
    assert [path.name for path in project.folder.rglob("*") if path.is_file() and b"canary" in path.read_bytes()] == [
        "out"
    ]


def test_a_test_case_sees_its_own_results(project, run):
    project.run("tasks: [{id: a, prompt: go, write: out}]", "--record")
    project.write("out", "mine")
    project.write(
        "w.test.yaml", "workflow: w.yaml\ncases: [{name: c, stubs: {a: {output: x}}, expect: \"read('out') == 'x'\"}]"
    )
    assert (project.ditto("test").code, project.read("out")) == (0, "mine")


def test_the_python_api_has_the_same_choices(project, inside):
    team = ditto.Team({"tasks": [{"id": "a", "value": "new", "write": "out"}]})
    team.run()
    project.write("out", "mine")
    assert [team.run().files, team.run(overwrite=True).files] == [{"out": "kept"}, {"out": "replaced"}]
    with pytest.raises(ditto.DittoError, match="cannot go together"):
        team.run(overwrite=True, keep_edits=True)


# Orphans


@pytest.mark.parametrize("flags", [(), ("--record",)])
def test_orphans_are_named_and_deleted_unless_edited(project, run, flags):
    for name in "abcd":
        project.write(f"docs/{name}", name)
    project.write("w.yaml", PAGES)
    run(*flags)
    assert run("--limit", 1, "--delete-orphans").json["files"] == {}
    project.write("out/c", "mine")
    (project / "docs/a").rename(project / "docs/a.md")  # the same file is written for it
    for name in "bc":
        (project / "docs" / name).unlink()
    if flags:
        shutil.rmtree(project / ".ditto")
    assert "Orphans: out/b, out/c" in project.ditto("plan", "w.yaml").out
    assert list(run("--check").json["differences"]) == ["out/b", "out/c"]
    assert run().json["files"] == {"out/b": "orphan", "out/c": "edited_orphan"}
    assert run("--delete-orphans").json["files"] == {"out/b": "deleted", "out/c": "edited_orphan"}
    assert sorted(os.listdir(project / "out")) == ["a", "c", "d"]
    (project / "out/c").unlink()
    assert (run().json["files"], run("--check").code) == ({}, 0)
    assert not flags or project.read("w.recording.yaml").count("- path:") == 2


@pytest.mark.parametrize("is_moved_too", [False, True])
def test_an_edit_follows_its_renamed_source(project, run, is_moved_too):
    project.write("docs/old", text("a b c"))
    project.run(PAGES, "--record")
    shutil.rmtree(project / ".ditto")
    project.write("out/old", text("mine B C"))
    for folder in ("docs", "out")[: 1 + is_moved_too]:
        (project / folder / "old").rename(project / folder / "new")
    project.write("docs/other", text("A b c"))  # has the same result, and is another page
    assert run("--delete-orphans").json["files"]["out/new"] == "kept"
    project.write("docs/new", text("a b x"))
    assert (run().code, sorted(os.listdir(project / "out"))) == (0, ["new", "other"])
    assert (project.read("out/new"), project.read("out/other")) == (text("mine B X"), text("A B C"))


def test_a_source_that_the_run_itself_moves_makes_no_orphan(project, run):
    project.write("w.yaml", PAGES.replace("}]", "}, {id: done, run: rm docs/*}]"))
    for name in "ab":
        project.write(f"docs/{name}", name)
        assert run("--delete-orphans").json["files"] == {}


@pytest.mark.parametrize("path", ["../outside", ".git/config", "link", "w.yaml"])
def test_a_recording_cannot_have_any_other_file_deleted(project, run, path):
    project.write("w.yaml", workflow := "tasks: [{id: a, value: 1, write: out}]")
    for name in ("../outside", ".git/config", "target"):
        project.write(name, workflow)
    (project / "link").symlink_to("target")
    entry = {"path": path, "sha256": ditto.data.sha256(workflow.encode()), "sources": ["gone"]}
    project.write("w.recording.yaml", {"format": 2, "replies": [], "files": [entry]})
    assert (run("--delete-orphans").code, project.read(path)) == (0, workflow)
