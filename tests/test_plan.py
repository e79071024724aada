"""`ditto plan`, and pruning by history."""

import sqlite3
import subprocess
from contextlib import closing

import pytest
from support.project import EXAMPLES
from support.servers import Say

import ditto


def test_order_levels_and_steps_with_no_key_input_or_trace(project):
    plan = project.ditto(
        "plan", EXAMPLES / "teams/parallel.yaml", "--format", "json", "--model", "openai/x", "--state", "s"
    ).json
    assert (plan["order"], plan["levels"]) == (
        ["season", "route", "poster", "notice"],
        [["season"], ["route", "poster"], ["notice"]],
    )
    assert plan["steps"][3] == {
        "id": "notice",
        "tasks": ["notice"],
        "agents": ["organiser"],
        "dependencies": ["poster", "route"],
    }
    assert (plan["pruned"], plan["estimate"], len(plan["critical_path"])) == (
        [],
        {"seconds": None, "cost_usd": None, "least_cost_usd": None},
        3,
    )
    assert not list(project.folder.iterdir())


@pytest.mark.parametrize(
    ("style", "shown"),
    [("text", "└ poster"), ("markdown", "| 2 | poster |"), ("mermaid", "t0 --> t2"), ("dot", "t0 -> t2")],
)
def test_formats(project, style, shown):
    assert shown in project.ditto("plan", EXAMPLES / "teams/parallel.yaml", "--format", style, "--state", "s").out


def test_estimates_come_from_history(project, model):
    project.append("ditto.yaml", "models: {m: {name: lab/m, price: {input: 1000, output: 2000}}}")
    tasks = project.run("""
        defaults: {parallel: true}
        tasks:
          - {id: ask, prompt: go}
          - {id: slow, run: sleep 0.6}
          - {id: join, value: 1, dependencies: [ask, slow]}
    """).json["tasks"]
    plan = project.ditto("plan", "w.yaml", "--format", "json").json
    longest = max(("ask", "slow"), key=lambda name: tasks[name]["duration"])
    assert (plan["critical_path"], plan["estimate"]["cost_usd"]) == ([longest, "join"], 0.02)
    assert plan["estimate"]["seconds"] == pytest.approx(
        tasks[longest]["duration"] + tasks["join"]["duration"], abs=0.003
    )


def test_a_teams_plan_knows_what_is_next(inside):
    team = ditto.Team(
        {"tasks": [{"id": "a", "value": 1}, {"id": "b", "run": "false"}, {"id": "c", "value": 3, "approval": True}]}
    )
    plan = team.plan()
    team.skip_task("b")
    assert (plan.next_step().id, plan.is_resolved("b")) == ("a", True)
    assert team.run().status == "blocked"
    assert (plan.next_step().id, plan.is_resolved("a")) == ("c", True)


PRUNED = """
    prune: {min_reliability: 0.7, max_fraction: 0.34}
    agents: {worst: {}, bad: {}, good: {}}
    on_failure: continue
    tasks:
      - {id: worst, agent: worst, optional: true, for_each: [0, 0, 0, 0, 1], prompt: "{{ item }}"}
      - {id: bad, agent: bad, optional: true, for_each: [0, 0, 1, 1, 1], prompt: "{{ item }}"}
      - {id: needed, agent: worst, prompt: "1", context: []}
      - {id: last, value: ["{{ tasks.worst.output }}"]}
"""


def test_the_worst_agents_optional_tasks_are_pruned(project, model):
    model.answer = lambda asked: "fine" if asked.prompt == "1" else Say("", "length")
    assert project.run(PRUNED).output == [["fine"]]
    plan = project.ditto("plan", "w.yaml", "--format", "json").json
    assert plan["pruned"] == [
        {"id": "worst", "agent": "worst", "reason": "pruned: worst succeeded in 2 of 6 recent attempts"}
    ]
    assert plan["order"] == ["bad", "needed", "last"]
    done = project.run(PRUNED, "--run-id", "2")
    assert (done.output, done.statuses["worst"], done.statuses["needed"]) == ([None], "skipped", "completed")
    assert done.json["tasks"]["worst"]["reason"] == plan["pruned"][0]["reason"]
    with closing(sqlite3.connect(project / ".ditto/journal.db")) as db, db:
        db.execute("UPDATE runs SET started = started - 8 * 24 * 3600")
    assert project.ditto("plan", "w.yaml", "--format", "json").json["pruned"] == []


def test_a_slow_agent_is_pruned_only_after_five_samples(project, model):
    workflow = "prune: {max_latency: 0.000001, max_fraction: 1}\nagents: {x: {}}\ntasks: [{id: a, agent: x, optional: true, for_each: [1, 2, 3], prompt: go}]"
    assert [project.run(workflow, "--run-id", n).statuses["a"] for n in range(3)] == [
        "completed",
        "completed",
        "skipped",
    ]


def test_a_plan_counts_the_calls_that_it_can_foresee(project, model):
    project.append("ditto.yaml", "models: {m: {name: lab/m, price: {input: 1000, output: 2000}}}")
    project.run(
        """
        inputs: {topic: string}
        tasks:
          - {id: each, for_each: [a, b], prompt: "{{ inputs.topic }} {{ item }}", cache: true, write: "{{ item }}.txt"}
          - {id: sum, prompt: Sum up., context: each, cache: true}
          - {id: shell, run: echo ran >> log}
    """,
        "-i",
        "topic=x",
    )
    (project / "a.txt").unlink()

    def calls(*arguments):
        return project.ditto("plan", "w.yaml", "--format", "json", *arguments).json["calls"]

    assert calls() is None
    assert calls("-i", "topic=x") == {"reused": 3, "paid": 0, "cost_usd": 0, "unknown": [], "items": []}
    project.edit("[a, b]", "[a, b, c]")
    assert calls("-i", "topic=x") == {
        "reused": 2,
        "paid": 1,
        "cost_usd": pytest.approx(0.01, abs=0.005),
        "unknown": ["sum"],
        "items": ["each[c]"],
    }
    assert (
        "Calls: 2 reused, 1 to make; an unknown number more in sum\nWill ask: each[c]"
        in project.ditto("plan", "w.yaml", "-i", "topic=x").out
    )
    assert (len(model.requests), project.lines("log"), (project / "a.txt").exists()) == (3, ["ran"], False)


BEFORE = """
    agents: {x: {}}
    tasks:
      - {id: first, value: 1}
      - {id: sub, workflow: inner.yaml}
      - {id: ask, agent: x, prompt: go, approval: true, model: openai/x}
      - {id: old, value: 1, parallel: true}
      - {id: last, run: echo same}
"""


def commit(project):
    author = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "First"]):
        subprocess.run(["git", *author, *arguments], cwd=project.folder, check=True, capture_output=True)


def test_against_an_earlier_commit(project):
    project.write("flows/w.yaml", BEFORE)
    project.write("flows/inner.yaml", "tasks: [{id: a, run: make}]")
    assert project.ditto("plan", "flows/w.yaml", "--against", "HEAD").code == 2
    commit(project)
    assert "No task or permission has changed" in project.ditto("plan", "flows/w.yaml", "--against", "HEAD").out
    project.write("ditto.yaml", "network: {allow: '*.example.org'}")
    project.edit("make", "'make\n\n```\n\n@all'", "flows/inner.yaml")
    project.edit("{x: {}}", "{x: {tools: [fetch]}}", "flows/w.yaml")
    project.edit("approval: true", "write_scope: src/", "flows/w.yaml")
    project.edit(
        "{id: old, value: 1", "{id: new, http: {url: 'https://hooks.example.com/{{ secrets.HOOK }}'}", "flows/w.yaml"
    )
    assert project.ditto("plan", "flows/w.yaml", "--against", "HEAD", "--format", "json").json["changes"] == {
        "added": ["new"],
        "removed": ["old"],
        "changed": ["sub", "sub.a", "ask"],
        "affected": ["last"],
        "permissions": {
            "commands": ["make\n```\n@all"],
            "hosts": ["*.example.org", "hooks.example.com"],
            "tools": ["fetch, for x"],
            "secrets": ["HOOK", "HOOK, sent to hooks.example.com"],
            "write_scopes": ["src/"],
            "models": [],
        },
        "settings_changed": ["allowed_hosts"],
        "context_changed": [],
        "approvals_removed": ["ask"],
        "checks_removed": [],
        "waits_removed": [],
        "new_commits": [],
    }
    assert (
        "````\nmake\n```\n@all\n````"
        in project.ditto("plan", "flows/w.yaml", "--against", "HEAD", "--format", "markdown").out
    )
    assert "git does not know" in project.ditto("plan", "flows/w.yaml", "--against", "--help-me").err
    project.write("flows/fresh.yaml", "tasks: [{id: a, run: x}]")
    assert project.ditto("plan", "flows/fresh.yaml", "--against", "HEAD", "--format", "json").json["changes"][
        "added"
    ] == ["a"]


def changes(project, before, after):
    """The parts of the comparison that are not empty."""
    project.write("w.yaml", before)
    commit(project)
    project.write("w.yaml", after)
    found = project.ditto("plan", "w.yaml", "--against", "HEAD", "--format", "json").json["changes"]
    return {name: each for name, each in found.items() if each and name != "permissions"}


def listed(*tasks):
    return f"tasks: [{', '.join(tasks)}]"


TEST, DEPLOY, TELL = "{id: test, run: t, approval: true}", "{id: deploy, run: d}", "{id: tell, run: n}"


def test_against_notices_a_task_that_overtakes_an_approval(project):
    assert changes(project, listed(TEST, DEPLOY, TELL), listed(DEPLOY, TEST, TELL)) == {
        "changed": ["deploy", "test"],
        "affected": ["tell"],
        "waits_removed": ["deploy no longer waits for test and its approval"],
    }
    for style in ("text", "markdown"):
        said = project.ditto("plan", "w.yaml", "--against", "HEAD", "--format", style).out
        assert "deploy no longer waits for test and its approval" in said


def test_against_names_every_task_that_escapes_a_check(project):
    check, freed = "{id: test, run: t, verify: [{run: v}]}", "{id: deploy, run: d, dependencies: []}"
    tell = "{id: tell, run: n, dependencies: [deploy]}"
    before, after = (listed(f"{{id: n, {listed(check, deploy, tell)}}}") for deploy in (DEPLOY, freed))
    assert changes(project, before, after)["waits_removed"] == [
        f"n.{name} no longer waits for n.test and its checks" for name in ("deploy", "tell")
    ]


def test_against_notices_serial_tasks_that_swap_turns(project):
    a, b = (f"{{id: {name}, run: x, dependencies: []}}" for name in "ab")
    assert changes(project, listed(a, b), listed(b, a)) == {"changed": ["b", "a"], "settings_changed": ["output"]}


def test_against_tells_an_inserted_prompt_from_a_move(project):
    a, b, c = (f"{{id: {name}, prompt: go}}" for name in "abc")
    assert changes(project, listed(a, c), listed(a, b, c)) == {
        "added": ["b"],
        "affected": ["c"],
        "context_changed": ["c is now given b"],
    }


KEYS = """
    inputs: {n: {default: 1}}
    budget: {calls: 5}
    deliver: {run: send, timeout: 5}
    agents: {x: {max_iterations: 3, fallback: [openai/a]}}
    tasks:
      - {id: a, agent: x, prompt: go, title: One, queue: q1, verify: [{run: v}], cleanup: {run: c, timeout: 7}}
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("title: One", "title: Two", {}),
        ("max_iterations: 3", "max_iterations: 30", {"changed": ["a"]}),
        ("openai/a", "openai/b", {"changed": ["a"]}),
        ("q1", "q2", {"changed": ["a"]}),
        ("timeout: 7", "timeout: 8", {"changed": ["a"]}),
        ("verify: [{run: v}], ", "", {"changed": ["a"], "checks_removed": ["a"]}),
        ("calls: 5", "calls: 500", {"settings_changed": ["budget"]}),
        ("timeout: 5", "timeout: 6", {"settings_changed": ["deliver"]}),
        ("default: 1", "default: 2", {"settings_changed": ["inputs.n"]}),
        ("budget:", "on_failure: continue\n    output: x\n    budget:", {"settings_changed": ["output", "on_failure"]}),
    ],
)
def test_against_notices_any_key_that_changes_behaviour(project, old, new, expected):
    assert changes(project, KEYS, KEYS.replace(old, new)) == expected
