"""What a resume keeps, and what it does again."""

import json
import shutil
import signal

import pytest
from support.project import eventually
from support.servers import Response

GATED = """
    inputs: {n: {type: integer, default: 1}}
    tasks:
      - {id: draft, prompt: "draft {{ inputs.n }}", artifact: draft.txt}
      - {id: build, run: echo build >> log}
      - {id: use, value: "{{ tasks.draft.output }}!"}
      - {id: gate, run: "echo gate >> log; test -e open"}
    output: "{{ tasks.use.output }}"
"""


def test_what_completed_is_kept_and_what_failed_is_retried(project, model):
    assert project.run(GATED).code == 1
    project.write("open", "")
    done = project.resume()
    assert (done.output, project.lines("log"), len(model.requests)) == ("re: draft 1!", ["build", "gate", "gate"], 1)
    assert (project.artifact("report.json")["status"], project.artifact("superseded/1/report.json")["status"]) == (
        "completed",
        "failed",
    )
    assert project.resume().json["tasks"] == done.json["tasks"]
    assert not (project / ".ditto/runs/r/superseded/2").exists()


def test_the_same_run_id_is_a_resume_and_other_inputs_are_refused(project, model):
    project.write("open", "")
    assert project.run(GATED).output == project.run(GATED, "-i", "n=1").output
    for arguments, said in ((("-i", "n=2"), "input 'n'"), (("--limit", 1), "--limit"), (("--only", "use"), "--only")):
        refused = project.run(GATED, *arguments)
        assert refused.code == 2 and f"different {said}" in refused.err
    assert (project.lines("log"), len(model.requests)) == (["build", "gate"], 1)


@pytest.mark.parametrize(
    ("old", "new", "commands", "calls"),
    [
        ('"draft {{', '"redraft {{', "build gate", 1),  # its artifact has changed, and commands may read that
        ("artifact: draft.txt", "artifact: draft.txt, model: lab/other", "", 1),
        ("default: 1", "default: 2", "build gate", 1),
        ("echo build", "echo rebuilt", "rebuilt gate", 0),
        ("{id: build,", "{id: build, title: Build, retries: 3, timeout: 1m,", "", 0),
        ("}}!", "}}?", "", 0),
    ],
)
def test_an_edit_runs_the_task_again_and_what_rests_on_it(project, model, old, new, commands, calls):
    project.write("open", "")
    project.run(GATED)
    (project / "log").unlink()
    project.edit(old, new)
    done = project.resume()
    assert (project.lines("log"), len(model.requests) - 1) == (commands.split(), calls)
    assert done.output[:-1] == project.read(".ditto/runs/r/draft.txt") == f"re: {model.prompts[-1]}"


def test_only_the_failed_item_runs_again_and_the_join_sees_it(project, model):
    project.write("a.txt", "A")
    workflow = """
        on_failure: continue
        tasks:
          - {id: each, for_each: [a, b], prompt: "{{ read(item ~ '.txt') }}"}
          - {id: all, join: settled, value: "{{ tasks.each.output }}", artifact: all.json}
    """
    assert project.run(workflow).json["output"] == ["re: A"]
    project.write("b.txt", "B")
    assert project.resume().output == project.artifact("all.json") == ["re: A", "re: B"]
    assert (model.prompts, project.artifact("superseded/1/all.json")) == (["A", "B"], ["re: A"])


def test_from_runs_a_task_afresh(project, model):
    model.script("one", "two")
    project.write("open", "")
    project.run(GATED)
    assert project.resume("--from", "draft").output == "two!"
    assert (project.read(".ditto/runs/r/superseded/1/draft.txt"), project.show()["stats"]["calls"]) == ("one", 2)
    assert "did you mean 'draft'" in project.resume("--from", "drfat").err


READS = """
    tasks:
      - {id: a, value: "{{ read('in.txt') }}"}
      - {id: gate, run: test -e open}
    output: "{{ tasks.a.output }}"
"""


@pytest.mark.parametrize(("choice", "output"), [(["--from", "a"], "new"), (["--keep-completed"], "old")])
def test_a_changed_source_needs_a_choice(project, choice, output):
    project.write("in.txt", "old")
    project.run(READS)
    project.write("in.txt", "new")
    project.write("open", "")
    refused = project.resume()
    assert refused.code == 2 and "in.txt (read by a)" in refused.err and "--keep-completed" in refused.err
    assert project.resume(*choice).output == project.resume().output == output


@pytest.mark.parametrize("change", ["run: echo new > in.txt", "value: new, write: in.txt", "run: rm in.txt"])
def test_a_source_that_the_run_changed_itself_needs_none(project, change):
    project.write("in.txt", "old")
    project.run(READS.replace("  - {id: gate", f"  - {{id: change, {change}}}\n      - {{id: gate"))
    project.write("open", "")
    assert project.resume().output == "old"


def test_a_mended_manifest_is_read_again(project):
    project.write("list.json", ["1", "x"])
    project.run(
        """tasks: [{id: a, for_each: "{{ load('list.json') }}", run: 'echo $N >> log; test $N != x', env: {N: "{{ item }}"}}]"""
    )
    project.write("list.json", ["2", "1"])
    assert project.resume().code == 0
    assert sorted(project.lines("log")) == ["1", "2", "x"]


def test_the_stored_copy_serves_if_the_file_is_gone(project, model):
    project.run(GATED, "-i", "n=5")
    (project / "w.yaml").unlink()
    project.write("open", "")
    assert project.resume().output == "re: draft 5!"


def test_the_model_from_the_environment_is_remembered(project, model):
    project.run(GATED, env={"DITTO_MODEL": "lab/chosen"})
    project.write("open", "")
    assert (project.resume().code, len(model.requests)) == (0, 1)


def test_a_recorded_call_inside_a_task_is_not_repeated(project, model):
    def answer(asked):
        if len(model.requests) == 2:
            model.closing.wait()
        return "not JSON" if len(asked.messages) == 1 else {"n": 1}

    model.answer = answer
    running = project.start("tasks: [{id: a, prompt: go, fields: {n: integer}}]")
    eventually(lambda: len(model.requests) == 2 and "bad reply" in running.err)
    running.signal(signal.SIGKILL)
    running.wait()
    assert project.resume().output == {"n": 1}
    assert [len(asked.messages) for asked in model.requests] == [1, 3, 3]


def test_an_unrecoverable_task_waits_to_be_named_and_keeps_its_idempotency_key(project):
    running = project.start(
        "tasks: [{id: pay, recoverable: false, run: 'echo $DITTO_IDEMPOTENCY_KEY >> log; test -e quick || sleep 60'}]"
    )
    eventually(lambda: project.lines("log"))
    running.signal(signal.SIGKILL)
    running.wait()
    project.write("quick", "")
    for _ in range(2):
        blocked = project.resume()
        assert (blocked.code, blocked.statuses, len(project.lines("log"))) == (4, {"pay": "blocked"}, 1)
    assert "ditto resume r --from pay" in blocked.err
    assert project.resume("--from", "pay").code == 0
    project.ditto("run", "w.yaml")
    first, again, other_run = project.lines("log")
    assert first == again != other_run


def test_exit_75_blocks_until_a_resume(project):
    done = project.run("""
        tasks:
          - {id: wait, run: "test -e ready || { echo no data yet >&2; exit 75; }"}
          - {id: free, value: 1, dependencies: []}
          - {id: after, value: 2}
    """)
    assert (done.code, done.json["status"], done.json["output"]) == (4, "blocked", None)
    assert done.statuses == {"wait": "blocked", "free": "completed", "after": "pending"}
    assert done.json["tasks"]["wait"]["reason"] == "no data yet"
    project.write("ready", "")
    assert project.resume().output == 2


@pytest.mark.parametrize("moved", ["state", "project"])
def test_a_moved_state_folder_resumes_there(project, model, moved):
    project.write("data/in.txt", "text")
    project.run(
        "inputs: {f: path}\ntasks: [{id: a, prompt: '{{ read(inputs.f) }}', artifact: a.txt}, {id: gate, run: pwd; test -e open}]",
        "-i",
        "f=data/in.txt",
    )
    shutil.rmtree(project / ".ditto/runs")
    if moved == "state":
        state = shutil.move(project / ".ditto", project / "../elsewhere")
    else:
        project.folder = project.folder.rename(project.folder.with_name("new checkout"))
        state = project / ".ditto"
    project.write("open", "")
    assert (project.resume("--state", state).output, len(model.requests)) == (str(project.folder), 1)
    assert (state / "runs/r/a.txt").read_text() == "re: text"


@pytest.mark.parametrize("state", ["ours/.ditto", "state"])
@pytest.mark.parametrize("resumed_in", ["ours", "theirs"])
def test_projects_that_share_a_state_folder_each_resume_their_own_workflow(project, state, resumed_in):
    top = project.folder
    project.write("ours/w.yaml", "tasks: [{id: gate, value: 1, approval: true}, {id: a, run: echo ours}]")
    project.write("theirs/w.yaml", "tasks: [{id: gate, value: 1, approval: true}, {id: a, run: echo theirs; pwd}]")
    project.folder = top / "theirs"
    project.ditto("run", "w.yaml", "--run-id", "r", "--state", top / state)
    project.folder = top / resumed_in
    project.ditto("approve", "r", "gate", "--state", top / state)
    assert project.resume("--state", top / state).output == f"theirs\n{top / 'theirs'}"


def two_projects(project, state):
    """Leaves a run of `theirs` that awaits nothing, and goes to `ours`. Both are in the folder `all`."""
    top = project.folder / "all"
    for name in ("ours", "theirs"):
        tasks = f"[{{id: gate, value: 1, approval: true}}, {{id: a, run: echo {name}; pwd}}]"
        project.write(f"all/{name}/w.yaml", f"tasks: {tasks}")
    project.folder = top / "theirs"
    project.ditto("run", "w.yaml", "--run-id", "r", "--state", top / state)
    project.ditto("approve", "r", "gate", "--state", top / state)
    project.folder = top / "ours"
    return top.parent


@pytest.mark.parametrize(
    ("state", "moved", "to"),
    [
        ("ours/.ditto", "all/ours", "all/renamed"),
        ("ours/.ditto", "all/ours", "ours"),
        ("ours/.ditto", "all", "new"),
        ("state", "all", "new"),
        ("state", "all/state", "kept"),
    ],
)
def test_a_run_keeps_its_own_workflow_when_a_shared_state_folder_moves(project, state, moved, to):
    top = two_projects(project, state)
    (top / moved).rename(top / to)

    def now(name):
        return top / f"all/{name}".replace(moved, to, 1)

    project.folder = now("ours")
    assert project.resume("--state", now(state)).output == f"theirs\n{now('theirs')}"


@pytest.mark.parametrize("state", ["ours/.ditto", "state"])
def test_a_run_id_does_not_take_over_the_run_of_another_project(project, state):
    top = two_projects(project, state) / "all"
    again = ("run", "w.yaml", "--run-id", "r", "--state", top / state)
    refused = project.ditto(*again)
    assert refused.code == 2 and "different workflow (../theirs/w.yaml)" in refused.err
    project.folder = top / "theirs"
    assert project.ditto(*again).out == f"theirs\n{top / 'theirs'}\n"


def test_another_checkout_resumes_from_a_state_folder_that_was_copied_for_it(project):
    project.write("one/w.yaml", "tasks: [{id: a, run: test -e open && pwd}]")
    top, project.folder = project.folder, project.folder / "one"
    project.ditto("run", "w.yaml", "--run-id", "r", "--state", top / "state")
    project.folder = shutil.copytree(top / "one", top / "two")
    project.write("open", "")
    assert project.resume("--state", shutil.copytree(top / "state", top / "copy")).output == str(top / "two")


def test_a_copied_project_resumes_in_the_copy(project):
    project.run("tasks: [{id: a, run: 'false'}]")
    project.folder = shutil.copytree(project.folder, project.folder.with_name("copy"))
    project.edit("'false'", "pwd")
    assert project.resume().output == str(project.folder)


def test_delivery_to_a_command(project):
    workflow = "on_failure: continue\ndeliver: {run: cat >> got; echo ticket-7}\ntasks: [{id: a, value: 1, parallel: true}, {id: b, run: 'false'}]"
    done = project.run(workflow)
    assert (done.code, done.json["delivery"]) == (3, {"status": "accepted", "receipt": "ticket-7", "exit_code": 0})
    assert project.artifact("delivery.json") == done.json["delivery"]
    assert project.resume().code == 3
    assert json.loads(project.read("got")) == project.artifact("report.json")  # once: the report is the same
    project.edit("'false'", "'true'")
    assert project.resume().code == 0
    assert json.loads(project.read("got").splitlines()[1])["status"] == "completed"


def test_a_run_that_was_cut_short_is_not_delivered(project):
    done = project.run("deliver: {run: touch got}\ntasks: [{id: a, run: 'false'}]")
    assert done.json["delivery"] is None and "Not delivered" in done.err
    assert not (project / "got").exists()


def test_a_refused_delivery_is_sent_again(project, web):
    web.script(Response("try later", 503), Response({"id": 9}, 202))
    workflow = f"""
        deliver: {{http: {{url: "{web.url}/hook", headers: {{Authorization: "Bearer {{{{ secrets.HOOK }}}}"}}}}}}
        tasks: [{{id: a, run: echo a >> log}}]
    """
    project.write(".env", "HOOK=hook-token")
    refused = project.run(workflow)
    assert (refused.code, refused.json["status"], refused.failures) == (1, "completed", {None: "DELIVERY_FAILED"})
    assert not (project / ".ditto/runs/r/delivery.json").exists()
    assert project.resume().code == project.resume().code == 0
    first, second = web.requests
    assert first.json == second.json == project.artifact("report.json")
    assert first.headers["idempotency-key"] == second.headers["idempotency-key"]
    assert first.headers["authorization"] == "Bearer hook-token"
    assert (project.artifact("delivery.json")["receipt"], project.lines("log")) == ({"id": 9}, ["a"])


@pytest.mark.parametrize("existing", ["old\n", None])
def test_a_task_that_adds_to_a_file_does_not_add_to_its_own_withdrawn_result(project, model, existing):
    if existing:
        project.write("log.md", existing)
    model.script("first", "second")
    project.run("""
        tasks:
          - {id: draft, prompt: go}
          - {id: add, value: "{{ tasks.draft.output }}\\n{{ read('log.md', default='') }}", write: log.md}
          - {id: sign, value: "{{ read('./log.md') }}signed", write: log.md}
    """)
    project.ditto("feedback", "r", "draft", "Again.")
    for again in ((), ("--from", "add"), ("--from", "sign")):
        assert (project.resume(*again).code, project.read("log.md")) == (0, f"second\n{existing or ''}signed")


def test_files_end_as_an_unbroken_run_would_leave_them(project):
    project.write("f", "original")
    project.run("""
        tasks:
          - {id: a, value: A, write: g}
          - {id: b, value: B, write: g}
          - {id: c, value: C, write: f}
          - {id: undo, run: printf original > f}
          - {id: gate, run: test -e open}
    """)
    project.resume()
    assert project.read("f") == "original"
    project.resume("--from", "a")
    assert project.read("g") == "B"


def test_a_fresh_checkout_gets_back_what_was_written(project):
    project.write("f", "committed")
    project.run(
        "tasks: [{id: a, value: new, write: f}, {id: b, value: new, write: g}, {id: c, run: cat f g, approval: true}]"
    )
    project.write("f", "committed")
    (project / "g").unlink()
    project.ditto("approve", "r", "c")
    assert project.resume().output == "newnew"


def test_a_new_workdir_or_a_change_to_what_a_condition_read_is_noticed(project):
    project.write("flag", "no")
    project.write("other/flag", "yes")
    project.run("tasks: [{id: a, when: read('flag'), run: basename $PWD}]")
    project.write("flag", "yes")
    assert project.resume().output == "project"
    project.append("w.yaml", "\nworkdir: other")
    assert project.resume().output == "other"
