"""`list`, `show`, `logs` and `clean`."""

import signal

from support.project import eventually

HOLD = "tasks: [{id: hold, run: 'touch started; until [ -e release ]; do sleep 0.01; done; echo released'}]"


def listed(project):
    return {run["run_id"]: run["status"] for run in project.ditto("list", "--json").json}


def test_with_no_runs_nothing_is_made(project):
    assert listed(project) == {}
    assert "no runs" in project.ditto("show", "last").err
    assert not list(project.folder.iterdir())


def test_list_tells_a_live_run_from_a_dead_one(project):
    project.run("tasks: []", "--run-id", "run-1")
    running = project.start(HOLD, "--run-id", "run-2")
    project.await_file("started")
    assert list(listed(project).items()) == [("run-2", "running"), ("run-1", "completed")]
    running.signal(signal.SIGKILL)
    running.wait()
    assert "run-2  w         interrupted" in project.ditto("list").out
    assert project.ditto("show", "last", "--json").json["run_id"] == "run-2"
    assert "could be any" in project.ditto("show", "run").err


def test_show(project, model):
    done = project.run("""
        agents: {poet: {role: Poet}}
        tasks:
          - {id: verse, agent: poet, prompt: "A verse on {{ 'rain' }}", artifact: verse.txt}
          - {id: check, run: echo bad metre >&2; false, retries: 1}
          - {id: send, value: 1}
    """)
    assert project.show() == done.json
    overview = project.ditto("show", "r").out
    assert "check failed" in overview and "poet" in overview and "ditto resume r" in overview
    verse = project.ditto("show", "r", "verse").out
    assert all(
        words in verse for words in ("Poet", "prompt: A verse on rain", "re: A verse on rain", "15 tokens", "verse.txt")
    )
    check = project.show("check")
    assert (check["attempts"], len(check["errors"]), check["details"]["stderr"]) == (2, 2, "bad metre\n")


def test_logs_follow_until_the_runner_exits(project):
    running = project.start(HOLD)
    project.await_file("started")
    following = project.spawn("logs", "r", "--follow")
    eventually(lambda: "started" in running.err)
    assert following.is_running
    project.write("release", "")
    said = following.wait().out
    assert "stdout | released" in said and said.endswith("completed\n")
    assert all("hold" in line or "released" in line for line in project.ditto("logs", "r", "hold").out.splitlines())


def test_clean_spares_what_is_unfinished_unless_it_is_named(project):
    project.run("tasks: [{id: a, value: 1, approval: true}]", "--run-id", "waiting")
    for name in ("old", "new"):
        project.run("tasks: []", "--run-id", name)
    assert project.ditto("clean").code == project.ditto("clean", "--older-than", "soon").code == 2
    project.ditto("clean", "--older-than", "1d")
    assert "old" in project.ditto("clean", "--keep", 1, "--dry-run").err
    assert len(listed(project)) == 3
    project.ditto("clean", "--keep", 1)
    assert (list(listed(project)), (project / ".ditto/runs/old").exists()) == (["new", "waiting"], False)
    project.start(HOLD)
    project.await_file("started")
    assert "is running" in project.ditto("clean", "r").err
    project.ditto("clean", "wait")
    assert list(listed(project)) == ["r", "new"]
