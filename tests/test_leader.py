"""`plan` tasks."""

import pytest

WORKFLOW = """
    agents: {boss: {role: Boss}, hand: {role: Farmhand}, other: {}}
    tasks:
      - id: work
        plan:
          agent: boss
          objective: Harvest
          max_tasks: 6
          agents: {hand: {expected_output: One word}}
          operations:
            pick: {each: [apples, pears], env: {I: "{{ item }}"}, run: "echo $I >> log; test ! -e rotten-$I; echo $I"}
            count: {after: pick, value: "{{ upstream }}"}
"""
APPLES = {"id": "a", "operation": "pick", "item": "apples"}
PEARS = {"id": "p", "operation": "pick", "item": "pears", "dependencies": []}
COUNT = {"id": "c", "operation": "count", "item": None, "dependencies": ["p", "a"]}
GOOD = [PEARS, APPLES, COUNT]


@pytest.mark.parametrize(
    ("tasks", "said"),
    [
        ([*GOOD, {"id": "x", "operation": "sell"}], 'unknown operation "sell"'),
        ([*GOOD, {"id": "x", "agent": "other", "prompt": "hi"}], 'unknown agent "other"'),
        ([*GOOD, {"id": "x", "operation": "pick", "item": "plums"}], 'unknown item "plums"'),
        ([APPLES, COUNT | {"dependencies": ["a"]}], 'pick of item "pears" is omitted'),
        ([*GOOD, APPLES | {"id": "x"}], 'pick of item "apples" is repeated'),
        ([APPLES, PEARS], "count is omitted"),
        ([APPLES, PEARS | {"id": "a"}, COUNT], "duplicate id a"),
        ([*GOOD[:2], COUNT | {"dependencies": ["a", "p", "q"]}], 'unknown dependency "q"'),
        ([PEARS | {"dependencies": ["c"]}, APPLES, COUNT], "wait for each other"),
        ([*GOOD[:2], COUNT | {"dependencies": ["a"]}], "c would start too early; it must depend on p"),
        ([*GOOD, *({"id": f"x{n}", "agent": "hand", "prompt": "hi"} for n in range(4))], "at most 6"),
        ([*GOOD, {"id": "x", "run": "touch log"}], "cannot supply `run`"),
        ([*GOOD, {"id": "x", "agent": "hand", "prompt": "hi", "write": "log"}], "cannot supply `write`"),
        ([*GOOD, {"id": "../x", "agent": "hand", "prompt": "hi"}], "needs an id"),
        ([*GOOD, {"id": "x", "agent": ["hand"]}, 7], "unknown agent"),
        ([], "no tasks"),
    ],
)
def test_an_invalid_plan_is_sent_back_twice_and_none_of_it_runs(project, model, tasks, said):
    model.script({"tasks": tasks})
    done = project.run(WORKFLOW)
    assert (done.failures, len(model.requests), project.lines("log")) == ({"work": "INVALID_PLAN"}, 3, [])
    assert said in model.requests[1].last and said in done.json["failures"][0]["message"]
    assert not (project / ".ditto/runs/r/work.plan.json").exists()


def test_a_leaders_prompt_is_text_and_gets_its_dependencies(project, model):
    note = {"id": "n", "agent": "hand", "prompt": "{{ read('w.yaml') }}", "dependencies": ["c"]}
    model.script({"tasks": [APPLES]}, {"tasks": [*GOOD, note]}, "done")
    assert project.run(WORKFLOW).output == "done"
    assert (
        model.prompts[2]
        == 'Result of the task "c":\n["apples", "pears"]\n\nYour task:\n{{ read(\'w.yaml\') }}\n\nExpected output: One word'
    )
    assert "Farmhand" in model.prompts[0] and '"enum": ["apples", "pears"]' in model.requests[0].body.decode()


def test_a_plan_is_not_asked_for_again(project, model):
    model.script({"tasks": GOOD})
    project.write("rotten-pears", "")
    assert project.run(WORKFLOW, "--on-failure", "continue").failures == {"work.p": "TASK_EXECUTION_FAILED"}
    (project / "rotten-pears").unlink()
    assert (project.resume().output, len(model.requests)) == (["apples", "pears"], 1)
    assert (sorted(project.lines("log")), project.artifact("work.plan.json")) == (
        ["apples", "pears", "pears"],
        {"tasks": GOOD},
    )


def test_a_failure_goes_back_to_the_leader(project, model):
    again = [PEARS | {"id": "p2"}, COUNT | {"dependencies": ["a", "p2"]}]

    def answer(asked):
        if "went wrong" not in asked.prompt:
            return {"tasks": [APPLES, PEARS | {"dependencies": ["a"]}, COUNT]}
        (project / "rotten-pears").unlink()
        return {"tasks": again}

    model.answer = answer
    project.write("rotten-pears", "")
    done = project.run(WORKFLOW + "          replans: 1\n      - {id: next, value: '{{ tasks.work.output }}'}")
    assert (done.output, project.lines("log"), done.failures) == (["apples", "pears"], ["apples", "pears", "pears"], {})
    assert "exit status 1" in model.prompts[1] and project.artifact("work.plan.2.json") == {"tasks": [APPLES, *again]}


def test_a_plan_can_be_revised_corrected_and_approved(project, model):
    model.script({"tasks": GOOD}, {"tasks": [APPLES, PEARS, COUNT]})
    assert project.run(WORKFLOW + "        approval: true").statuses == {"work": "awaiting_approval"}
    project.ditto("feedback", "r", "work", "Apples first.")
    project.resume()
    assert (project.show("work")["awaiting"]["tasks"][0], project.lines("log")) == (APPLES, [])
    project.write("mine.json", {"tasks": [*GOOD[:2], COUNT | {"id": "mine"}]})
    project.ditto("approve", "r", "work", "--output", "mine.json")
    assert list(project.resume().json["tasks"]["work"]["tasks"]) == ["p", "a", "mine"]
    assert project.artifact("work.plan.json")["tasks"][2]["id"] == "mine"


@pytest.mark.parametrize(
    ("old", "new", "code", "said"),
    [
        ("Harvest", "' '", 2, "`objective` must not be empty"),
        ("Harvest", "\"{{ '' }}\"", 1, "EMPTY_SOURCE"),
        ("[apples, pears]", "[]", 2, "`each` must not be empty"),
        ("[apples, pears]", "'{{ [] }}'", 1, "EMPTY_SOURCE"),
        ("after: pick", "after: pcik", 2, "did you mean 'pick'"),
        ("after: pick", "dependencies: pick", 2, "the leader arranges the tasks"),
        ("{hand: {", "{hnad: {", 2, "did you mean 'hand'"),
        ("expected_output: One word", "run: x", 2, "cannot be set"),
    ],
)
def test_mistakes_in_a_plan_task(project, model, old, new, code, said):
    done = project.run(WORKFLOW.replace(old, new))
    assert (done.code, model.requests) == (code, []) and said in done.err


def test_a_changed_list_of_items_is_planned_again(project, model):
    project.write("fruit.json", ["apples", "pears"])
    model.script({"tasks": GOOD}, " ", {"tasks": [APPLES, COUNT | {"dependencies": ["a"]}]}, "done")
    assert (
        project.run(
            WORKFLOW.replace("[apples, pears]", "\"{{ load('fruit.json') }}\"") + "          wrap_up: true"
        ).code
        == 1
    )
    project.write("fruit.json", ["apples"])
    assert project.resume().output == "done"
