"""Conditions, joins, optional tasks, rounds, cycles and other files."""

import json
import random
import signal

import networkx
import pytest
from support.project import eventually

import ditto


def test_skips_spread_only_to_what_cannot_do_without(project):
    done = project.run("""
        tasks:
          - {id: no, run: echo False}
          - {id: off, when: tasks.no.output, value: 1}
          - {id: on, when: "{{ 1 < 2 }}", value: 2}
          - {id: follower, value: 3}
          - {id: only, dependencies: [off], value: 4}
          - {id: some, dependencies: [off, on], value: 5}
          - {id: uses, value: "{{ [tasks.off.output, tasks.on.output] }}"}
          - {id: any, join: any, value: "{{ [tasks.off.output, tasks.on.output] }}"}
          - {id: none, join: any, dependencies: [off, only], value: 6}
          - {id: settled, join: settled, value: "{{ tasks.off.status }}"}
          - {id: nested, tasks: [{id: a, value: "{{ tasks.off.output }}"}, {id: b, value: 7}]}
          - {id: fan, for_each: "{{ tasks.off.output }}", value: 8}
          - {id: items, for_each: [1, 2, 3], when: item != 2, value: "{{ item }}", min_success: 100%}
    """)
    assert [name for name, status in done.statuses.items() if status == "skipped"] == [
        "off",
        "only",
        "uses",
        "none",
        "fan",
    ]
    outputs = {name: task["output"] for name, task in done.json["tasks"].items()}
    assert (outputs["any"], outputs["settled"], outputs["nested"], done.output) == ([None, 2], "skipped", 7, [1, 3])
    assert done.json["tasks"]["only"]["reason"] == "off was skipped"


def test_a_condition_is_one_expression(project):
    assert "one expression" in project.run("""tasks: [{id: a, value: 1, when: "{{ 1 }} == 2"}]""").err
    assert project.run("tasks: [{id: a, value: 1, when: env.UNSET}]").failures == {"a": "TEMPLATE_ERROR"}


def test_a_decision_stands_on_resume_until_what_it_tested_changes(project):
    project.run("""
        tasks:
          - {id: mode, run: cat mode 2> /dev/null || echo off}
          - {id: a, when: tasks.mode.output and env.FORCE is defined, run: echo a >> log}
          - {id: gate, run: test -e open}
    """)
    assert project.resume(env={"FORCE": "1"}).statuses["a"] == "skipped"
    project.write("mode", "on")
    assert project.resume("--from", "mode", env={"FORCE": "1"}).statuses["a"] == "completed"


@pytest.mark.parametrize(
    "kind", ["run: 'false'", "tasks: [{id: x, run: 'false'}]", "for_each: [0, 1], value: '{{ 1 / item }}'"]
)
def test_an_optional_failure_is_reported_and_changes_nothing(project, kind):
    done = project.run(
        f"tasks: [{{id: a, optional: true, {kind}}}, {{id: b, value: ['{{{{ tasks.a.output }}}}']}}]",
        "--concurrency",
        1,
    )
    assert (done.output, done.statuses, len(done.failures)) == ([None], {"a": "failed", "b": "completed"}, 1)


def test_a_pending_task_can_be_skipped(project):
    project.run("tasks: [{id: a, value: 1, approval: true}, {id: b, run: touch ran}, {id: c, value: 3}]")
    assert "only a pending task" in project.ditto("skip", "r", "a").err
    project.ditto("skip", "r", "b")
    project.ditto("approve", "r", "a")
    assert (project.resume().statuses["b"], (project / "ran").exists()) == ("skipped", False)
    assert project.resume("--from", "b").statuses["b"] == "completed"


ROUNDS = """
    tasks:
      - id: grow
        run: [bash, -c, 'echo $0 >> log; while [ $0 = 3 -a -e hold ]; do sleep 0.01; done; echo "$1x"', "{{ round }}", "{{ previous or '' }}"]
        repeat: {until: output | length >= 4, max: 9}
        artifact: last.txt
"""


def test_rounds_see_the_previous_output_and_only_the_last_is_saved(project):
    assert (project.run(ROUNDS).output, project.read(".ditto/runs/r/last.txt")) == ("xxxx", "xxxx\n")
    project.edit(">= 4", ">= 2")
    assert (project.resume().output, project.lines("log")) == ("xx", ["1", "2", "3", "4"])
    assert list(project.show("grow")["tasks"]) == ["1", "2"]


def test_rounds_run_out(project):
    assert project.run(ROUNDS.replace("max: 9", "max: 2")).failures == {"grow": "MAX_ROUNDS"}
    project.edit("max: 2", "max: 3, on_max: keep")
    assert (project.resume().output, project.lines("log")) == ("xxx", ["1", "2", "3"])


def test_identical_rounds_are_each_asked_and_the_last_awaits_approval(project, model):
    model.script("no", "no", "yes", "yes!")
    held = project.run(
        "tasks: [{id: a, for_each: [x], prompt: ready?, repeat: {until: \"'yes' in output\", max: 5}, approval: true}]"
    )
    assert (held.code, project.show("a[x]")["awaiting"], len(model.requests)) == (4, "yes", 3)
    project.ditto("feedback", "r", "a[x][3]", "Louder.")
    project.resume()
    project.ditto("approve", "r", "a[x]")
    assert project.resume().output == ["yes!"]


@pytest.mark.parametrize("inside_of", ["loop", "workflow", "plan"])
def test_kill_9_inside_repeats_no_recorded_work(project, model, inside_of):
    project.write("hold", "")
    project.write("inner.yaml", ROUNDS)
    model.script({"tasks": [{"id": "mine", "operation": "op"}]})
    workflow = {
        "loop": ROUNDS,
        "workflow": "tasks: [{id: sub, workflow: inner.yaml}]",
        "plan": "agents: {x: {}}\ntasks: [{id: p, plan: {agent: x, objective: Go, operations: {op: {workflow: inner.yaml}}}}]",
    }[inside_of]
    running = project.start(workflow)
    eventually(lambda: "3" in project.lines("log"))
    running.signal(signal.SIGKILL)
    running.wait()
    (project / "hold").unlink()
    assert (project.resume().output, project.lines("log")) == ("xxxx", ["1", "2", "3", "3", "4"])
    assert len(model.requests) == (inside_of == "plan")


def test_another_file_works_as_it_would_alone(project, model):
    project.write("lib/style.txt", "Be brief.")
    project.write("lib/tool.sh", "echo from lib")
    project.write("pages/a.md", "page A")
    project.write(
        "lib/sum.yaml",
        """
        model: lab/own
        inputs: {page: path, version: string, style: {type: path, default: style.txt}}
        tasks:
          - {id: tool, run: [bash, tool.sh], write: tool.out}
          - {id: first, prompt: "{{ read(inputs.style) }} {{ read(inputs.page) }} {{ inputs.version }} {{ tasks.tool.output }}"}
        output: {said: "{{ tasks.first.output }}", file: "{{ file('style.txt') }}"}
    """,
    )
    done = project.run("""
        tasks:
          - {id: first, for_each: "{{ files('pages/*') }}", workflow: lib/sum.yaml, with: {page: "{{ item }}", version: 1.10}}
          - {id: last, value: "{{ tasks.first.output[0].said }} {{ tasks.first.output[0].file.text }}"}
    """)
    assert done.output == "re: Be brief. page A 1.10 from lib Be brief."
    assert (model.requests[0].json["model"], project.read("lib/tool.out")) == ("own", "from lib\n")
    project.edit("{{ inputs.version }}", "v", "lib/sum.yaml")
    assert " v from" in project.resume().output
    project.write("lib/style.txt", "Changed.")
    assert "lib/style.txt" in project.resume().err


@pytest.mark.parametrize(
    ("inner", "given", "said"),
    [
        ("inputs: {n: integer}\ntasks: []", "", "w.yaml:1:27: inner.yaml needs the input 'n'"),
        ("inputs: {n: integer}\ntasks: []", "n: many", "not of type 'integer'"),
        ("inputs: {name: string?}\ntasks: []", "nmae: x", "did you mean 'name'"),
        ("tasks: [{id: b, value: '{{ tasks.a.output }}'}]", "", "inner.yaml:1:34: unknown task 'a'"),
        ("tasks: [{id: b, workflow: ./w.yaml}]", "", "cannot include itself: w.yaml → inner.yaml → w.yaml"),
        ("tasks: [{id: b, workflow: absent.yaml}]", "", "absent.yaml does not exist"),
        ("tasks: [{id: b, prompt: hi, model: mistral/x}]", "", "inner.yaml:1:36: mistral needs a key"),
        ("budget: {calls: 1}\ntasks: []", "", "give the calling workflow one"),
    ],
)
def test_another_file_is_checked_at_load(project, inner, given, said):
    project.write("inner.yaml", inner)
    done = project.run(f"tasks: [{{id: a, workflow: inner.yaml, with: {{{given}}}}}]")
    assert done.code == 2 and said in done.err


def test_a_computed_input_is_checked_when_it_is_known(project):
    project.write("inner.yaml", "inputs: {n: integer}\ntasks: []")
    assert project.run("tasks: [{id: a, workflow: inner.yaml, with: {n: \"{{ 'x' }}\"}}]").failures == {
        "a": "INVALID_INPUT"
    }


def test_a_cycle_runs_once_as_a_unit(project):
    workflow = """
        allow_cycles: true
        defaults: {parallel: true}
        tasks:
          - {id: after, value: "{{ tasks.a.output }}"}
          - {id: a, value: "a saw {{ tasks.b.output }}"}
          - {id: b, value: "b saw {{ tasks.a.output }}", dependencies: [before]}
          - {id: before, value: 1}
          - {id: gate, run: test -e open, dependencies: [after]}
    """
    first = project.run(workflow)
    assert [event["task"] for event in project.events("task_finished")] == ["before", "a", "b", "after", "gate"]
    assert first.json["tasks"]["b"]["output"] == "b saw a saw null"
    assert project.resume("--from", "a").json["tasks"]["after"]["output"] == "a saw null"


def test_components_agree_with_networkx(inside):
    for seed in range(150):
        rng = random.Random(seed)
        names = [f"t{n}" for n in range(rng.randint(1, 9))]
        needs = {name: rng.sample(names, min(len(names), rng.choice([0, 1, 1, 2]))) for name in names}
        tasks = [
            {"id": name, "value": 1, "parallel": rng.random() < 0.5}
            | ({"dependencies": needs[name]} if needs[name] else {})
            for name in names
        ]
        plan = ditto.Team({"allow_cycles": True, "tasks": tasks}).plan()
        components = networkx.strongly_connected_components(networkx.DiGraph(needs))
        assert {frozenset(step.tasks) for step in plan.steps} == set(map(frozenset, components))
        place = {name: index for index, step in enumerate(plan.steps) for name in step.tasks}
        assert all(place[other] <= place[name] for name in names for other in needs[name])


def random_work(rng, depth):
    names = [f"t{depth}{index}" for index in range(rng.randint(1, 4))]
    tasks = []
    for name in names:
        task = {"id": name, "parallel": rng.random() < 0.5, "join": rng.choice(["all", "all", "any", "settled"])}
        task |= (
            {"tasks": random_work(rng, depth + 1)}
            if depth < 2 and rng.random() < 0.35
            else {"value": rng.choice([1] * 6 + ["{{ 1 / 0 }}"])}
        )
        for chance, keys in (
            (0.6, {"dependencies": rng.sample(names, rng.randint(0, min(2, len(names))))}),
            (0.2, {"when": rng.random() < 0.4}),
            (0.2, {"optional": True}),
            (0.2, {"for_each": list(range(rng.randint(0, 3)))}),
            (0.2, {"repeat": {"until": "round == 2", "max": rng.randint(1, 3), "on_max": "keep"}}),
        ):
            task |= keys if rng.random() < chance else {}
        tasks.append(task)
    return tasks


def outcome_of(run):
    try:
        return run()
    except ditto.WorkflowFailed as failed:
        return failed.result


@pytest.mark.parametrize("seeds", [range(30), range(30, 60)], ids=str)
def test_random_workflows_end_the_same_way_at_any_concurrency_and_on_resume(inside, seeds):
    for seed in seeds:
        workflow = {"allow_cycles": True, "on_failure": "continue", "tasks": random_work(random.Random(seed), 0)}
        seen = []
        for cap in (1, 4):
            team = ditto.Team(workflow, concurrency=cap)
            first = outcome_of(team.run)
            started = [event.task for event in team.store.events() if event.type == "task_started"]
            assert len(started) == len(set(started)) and first.stats["peak_concurrency"] <= cap
            seen.append((first.status, first.output, first.failures, team.get_tasks()))
        again = outcome_of(team.resume_sync)
        assert seen[0] == seen[1] == (again.status, again.output, again.failures, team.get_tasks()), seed
        assert again.status in ("completed", "partial", "failed")


def test_deep_nesting_with_one_slot(project):
    task = {"id": "leaf", "run": "echo deep"}
    for depth in range(30):
        task = {"id": "g", "tasks": [task]} | [{}, {"for_each": [1]}, {"repeat": {"until": True, "max": 1}}][depth % 3]
    assert "deep" in json.dumps(project.run(json.dumps({"concurrency": 1, "tasks": [task]})).output)


def test_rounds_that_ran_out_start_afresh_and_keep_no_replies(project, model):
    model.script("no", "no", "no", "no", "yes")
    workflow = "tasks: [{id: a, prompt: ready?, cache: true, repeat: {until: output == 'yes', max: 2}}]"
    assert project.run(workflow, "--run-id", "other").code == project.run(workflow).code == 1
    assert (project.resume().output, project.run(workflow, "--run-id", "cached").output, len(model.requests)) == (
        "yes",
        "yes",
        5,
    )


def test_only_keeps_a_cycle_whole(project):
    workflow = "allow_cycles: true\ntasks: [{id: a, value: 1, dependencies: b}, {id: b, value: 2, dependencies: a}]"
    assert project.run(workflow, "--only", "a").statuses == {"a": "completed", "b": "completed"}
