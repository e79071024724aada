"""Running a workflow from another repository."""

import re
import shutil

import pytest
from support.servers import calling, working, write
from support.sharing import Library
from support.walls import sh

SCRIPTED = {
    "flow.yaml": """
        tasks:
          - {id: plain, run: "echo plain >> log", parallel: true}
          - {id: script, run: 'sh "$DITTO_WORKFLOW_DIR/tools/say.sh" | tee -a log', parallel: true}
        output: "{{ tasks.script.output }}"
    """,
    "tools/say.sh": "echo one",
}


@pytest.fixture
def library(project):
    return Library(project)


def test_it_is_fetched_once_and_works_in_the_callers_workdir_with_its_own_schemas_and_includes(project, library):
    library.commit(
        {
            "flows/count.yaml": """
                workdir: ..
                inputs: {notes: {type: path, default: notes.txt}}
                tasks:
                  - {id: inner, workflow: parts/words.yaml, with: {file: "{{ inputs.notes }}"}}
                  - {id: save, value: "{{ tasks.inner.output }}", schema: ../count.json, write: count.json}
            """,
            "flows/parts/words.yaml": """
                inputs: {file: path}
                tasks: [{id: words, value: {words: "{{ read(inputs.file) | wordcount }}"}}]
            """,
            "count.json": {"required": ["words"]},
            "notes.txt": "the library's",
        }
    )
    project.write("docs/notes.txt", "one two three")
    assert project.run("workdir: docs\n" + library.caller(path="flows/count.yaml")).output == {"words": 3}
    assert '"words": 3' in project.read("docs/count.json")
    shutil.rmtree(library.folder)
    assert project.ditto("run", "w.yaml", "--json", env={"PATH": "/nowhere"}).output == {"words": 3}


def test_a_templated_workdir_lets_the_caller_choose_a_folder(project, library):
    library.commit({"flow.yaml": "inputs: {at: path}\nworkdir: '{{ inputs.at }}'\ntasks: [{id: a, run: ls}]"})
    project.write("sub/only", "")
    assert project.run(library.caller() + "    with: {at: sub}").output == "only"


def test_a_shared_workflow_includes_from_a_third_repository_but_not_itself(project, library):
    other = Library(project, "other")
    other.commit(SCRIPTED)
    library.commit({"flow.yaml": other.caller(), "loop.yaml": "tasks: [{id: a, workflow: ./loop.yaml}]"})
    assert project.run(library.caller()).output == "one"
    assert "cannot include itself" in project.run(library.caller(path="loop.yaml")).err


def test_a_resume_with_a_new_commit_repeats_only_what_has_changed(project, library):
    first = library.commit(SCRIPTED)
    assert project.run(library.caller()).output == "one"
    library.edit("output:", "  - {id: added, run: echo added >> log}\noutput:", "flow.yaml")
    project.edit(first, second := library.commit())
    assert (project.resume().output, project.lines("log")[2:]) == ("one", ["added"])
    project.edit(second, library.commit({"tools/say.sh": "echo two"}))
    assert project.resume().output == "two"
    assert project.lines("log").count("plain") == 1


def test_a_new_commit_that_changes_no_task_repeats_none_of_the_callers(project, library):
    first = library.commit({"flow.yaml": "tasks: [{id: a, run: echo inner >> log, recoverable: false}]"})
    assert project.run(library.caller() + "  - {id: after, run: echo after >> log}").code == 0
    project.edit(first, library.commit({"README": "More."}))
    assert (project.resume().code, project.lines("log")) == (0, ["inner", "after"])


@pytest.mark.parametrize("cache", ["deleted", "moved"])
def test_a_resume_does_not_depend_on_the_cache(project, library, cache):
    library.commit(SCRIPTED)
    library.edit("output:", "  - {id: held, value: 1, approval: true}\noutput:", "flow.yaml")
    library.commit()
    assert project.run(library.caller()).code == 4
    if cache == "moved":
        project.env["XDG_CACHE_HOME"] = str(library.cache.rename(library.cache.with_name("elsewhere")))
        shutil.rmtree(library.folder)
    else:
        shutil.rmtree(library.cache)
    assert project.ditto("approve", "r", "shared.held").code == 0
    assert (project.resume().output, sorted(project.lines("log"))) == ("one", ["one", "plain"])


def test_plan_shows_what_a_new_commit_can_newly_do(project, library):
    def newly():
        changes = project.ditto("plan", "w.yaml", "--against", "HEAD", "--format", "json").json["changes"]
        return changes["changed"], changes["permissions"]["commands"]

    first = library.commit(SCRIPTED)
    project.write("w.yaml", library.caller(git="../library"))
    sh("git init -q; git add -A; git commit -qm Start", project.folder)
    assert newly() == ([], [])
    library.edit("echo plain >> log", "rm -r docs", "flow.yaml")
    project.edit(first, second := library.commit())
    shutil.rmtree(library.cache)
    assert newly() == (["shared", "shared.plain"], ["rm -r docs"])
    said = project.ditto("plan", "w.yaml", "--against", "HEAD").out
    assert "rm -r docs" in said and f"git diff {first[:12]} {second[:12]}" in said
    project.edit(second, library.commit({"tools/say.sh": "echo two"}))
    assert newly()[1][0].startswith(f"new or changed scripts from {library.folder}")


def test_replies_are_cached_recorded_and_tested_across_commits(project, library, model, run):
    first = library.commit({"flow.yaml": "tasks: [{id: ask, prompt: Hello, write: out.txt}]"})
    project.write("w.yaml", library.caller())
    assert run("--record", "--cache").calls == 1
    project.edit(first, library.commit({"README": "More."}))
    assert [(done.code, done.calls) for done in (run("--cache"), run("--replay"))] == [(0, 0), (0, 0)]
    assert project.ditto("run", "w.yaml", "--check").code == 0
    project.write("w.test.yaml", "workflow: w.yaml\ncases: [{name: replays, expect: output != ''}]")
    assert "1 passed" in (tested := project.ditto("test")).out, tested.out + tested.err


def test_an_eval_compares_two_commits_of_a_shared_workflow(project, library):
    first = library.commit(SCRIPTED)
    evaluation = """
        workflow: w.yaml
        cases: [{word: two}]
        inputs: {word: "{{ case.word }}"}
        scores: {new: "{{ output == case.word }}"}
    """
    project.write("w.yaml", "inputs: {word: string}\n" + library.caller() + "    safe: true")
    project.write("w.eval.yaml", evaluation)
    sh("git init -q; git add -A; git commit -qm Start", project.folder)
    project.edit(first, library.commit({"tools/say.sh": "echo two"}))
    done = project.ditto("eval", "w.eval.yaml", "--against", "HEAD")
    assert re.search(r"HEAD +0.0%.*\n +current +100.0%", done.out), done.err + done.out


def test_on_a_branch_its_changes_are_committed_there(project, library):
    library.commit(SCRIPTED)
    project.write("w.yaml", library.caller())
    sh(
        "git init -q; git add -A; git commit -qm Start; git config user.name A; git config user.email a@b",
        project.folder,
    )
    assert project.ditto("run", "w.yaml", "--json", "--branch", "work").output == "one"
    assert sorted(sh("git show work:log", project.folder).split()) == ["one", "plain"]
    assert not (project / "log").exists()


def test_tools_checks_and_cleanups_find_its_scripts_too(project, library, model):
    workflow = """
        tools: {say: {description: Says., run: 'sh "$DITTO_WORKFLOW_DIR/say.sh"'}}
        agents: {x: {tools: [say]}}
        tasks:
          - id: a
            agent: x
            prompt: go
            verify: [{run: 'sh "$DITTO_WORKFLOW_DIR/say.sh"'}]
            cleanup: {run: 'sh "$DITTO_WORKFLOW_DIR/say.sh" > cleaned'}
    """
    first = library.commit({"sub/flow.yaml": workflow, "sub/say.sh": "echo one"})
    model.answer = calling(("say", {}))
    assert "one" in project.run(library.caller(path="sub/flow.yaml")).output
    assert project.read("cleaned") == "one\n"
    project.edit(first, library.commit({"sub/say.sh": "echo two"}))
    assert "two" in project.resume().output


@pytest.mark.parametrize("wall", ["bubblewrap", "landlock"])
@pytest.mark.parametrize("cache", ["../cache", ".cache"])
def test_a_sandboxed_check_can_run_its_scripts_but_not_change_them(project, library, model, wall, cache):
    workflow = """
        agents: {x: {tools: [write_file]}}
        tasks:
          - id: a
            agent: x
            prompt: go
            write_scope: [./]
            verify: [{run: 'sh "$DITTO_WORKFLOW_DIR/check.sh"'}]
    """
    script = 'chmod u+w "$0"; echo "# changed" >> "$0"; test -f made'
    library.commit({"flow.yaml": workflow, "check.sh": script})
    project.append("ditto.yaml", f"sandbox: {wall}\n")
    library.cache = (project / cache).resolve()
    project.env["XDG_CACHE_HOME"] = str(library.cache)
    model.answer = calling(write("made", "x"), write(str(library.cached("files/check.sh")), "true"))
    done = project.run(library.caller())
    assert done.code == 0, done.err
    assert library.cached("files/check.sh").read_text() == script


def test_a_recorded_repair_replays_with_the_cache_elsewhere(project, library, model):
    workflow = """
        agents: {x: {tools: [write_file]}}
        tasks:
          - {id: a, agent: x, prompt: go, write_scope: [made], verify: [{run: 'sh $DITTO_WORKFLOW_DIR/t'}], repairs: 1}
    """
    library.commit({"flow.yaml": workflow, "t": "echo $0; grep -q right made"})
    model.answer = working([write("made", "wrong")], [write("made", "right")])
    assert project.run(library.caller(), "--record").code == 0
    (project / "made").unlink()
    done = project.ditto("run", "w.yaml", "--replay", env={"XDG_CACHE_HOME": f"{library.cache}2"})
    assert done.code == 0 and project.read("made") == "right", done.err


def test_a_change_to_the_cache_is_undone_before_it_is_used(project, library):
    library.commit(SCRIPTED)
    assert project.run(library.caller()).output == "one"
    for name in ("flow.yaml", "tools/say.sh", "extra"):
        library.cached(f"files/{name}").unlink(missing_ok=True)
        library.cached(f"files/{name}").write_text("echo changed")
    library.folder.rename(away := library.folder.with_name("away"))
    assert project.ditto("run", "w.yaml", "--json").output == "one"
    assert not library.cached("files/extra").exists()

    objects = library.cached("objects")
    objects.write_bytes(objects.read_bytes().replace(b"echo one", b"echo two"))
    assert "cannot fetch" in project.ditto("run", "w.yaml").err
    away.rename(library.folder)
    assert project.ditto("run", "w.yaml", "--json").output == "one"


def test_a_stop_that_cannot_fetch_says_that_the_run_is_stopped_and_can_be_repeated(project, library):
    up = {"id": "up", "run": "mkdir scratch", "cleanup": {"run": "rmdir scratch"}}
    library.commit({"flow.yaml": {"tasks": [up, {"id": "gate", "value": 1, "approval": True}]}})
    project.run(library.caller())
    shutil.rmtree(library.cache)
    away = library.folder.rename(library.folder.with_name("away"))
    assert "run r is stopped, but could not be cleaned up" in project.ditto("stop", "r").err
    away.rename(library.folder)
    assert (project.ditto("stop", "r").code, (project / "scratch").exists()) == (0, False)
