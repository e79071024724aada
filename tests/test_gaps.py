"""A result that lacks a failed item makes the run partial, wherever the fan-out is, and `resume` fills the gap."""

import json
import shutil

import pytest
from support.project import EXAMPLES
from support.servers import Say

EACH = {"id": "each", "for_each": ["a", "b"], "prompt": "{{ item }}"}
ROUNDS = {
    "repeat": {"until": "output | length == 1 and round > 1", "max": 3},
    "tasks": [EACH | {"for_each": "{{ [previous | join] if previous else ['a', 'b'] }}"}],
}


def refusing(word):
    return lambda asked: Say("", "content_filter") if asked.prompt == word else asked.prompt.upper()


@pytest.mark.parametrize(
    ("holder", "asked_again"),
    [
        (ROUNDS, ["b", "AB"]),
        ({"tasks": [{"id": "inner", **ROUNDS}]}, ["b", "AB"]),
        ({"workflow": "rounds.yaml"}, ["b", "AB"]),
        ({"tasks": [EACH]}, ["b"]),
        ({"tasks": [EACH, {"id": "best", "prompt": "{{ tasks.each.joined }}", "best_of": {"count": 2}}]}, None),
    ],
)
def test_resume_fills_a_gap(project, model, holder, asked_again):
    project.write("rounds.yaml", {"tasks": [{"id": "inner", **ROUNDS}]})
    save = {"id": "save", "value": "{{ tasks.work.output | join }}", "write": "out"}
    model.answer = refusing("b")
    done = project.run({"on_failure": "continue", "tasks": [{"id": "work", **holder}, save]})
    assert (done.code, done.json["files"], (project / "out").exists()) == (3, {"out": "withheld"}, False)
    model.answer, before = refusing(None), len(model.requests)
    assert (project.resume().code, "".join(project.read("out").split())) == (0, "AB")
    assert not asked_again or [each.prompt for each in model.requests[before:]] == asked_again


@pytest.mark.parametrize("use", [{"value": "{{ previous | first }}", "write": "out"}, {"workflow": "save.yaml"}])
def test_a_gap_reaches_a_later_round_and_is_filled_though_the_value_is_the_same(project, model, use):
    saver = {"id": "save", "value": "{{ inputs.text }}", "write": "out"}
    project.write("save.yaml", {"inputs": {"text": {"type": "string"}}, "tasks": [saver]})
    use = use | {"with": {"text": "{{ previous | first }}"}} if "workflow" in use else use
    tasks = [{"id": "save", "when": "round == 2", **use}, EACH | {"for_each": "{{ ['a', 'b'] if round == 1 else [] }}"}]
    rounds = {"repeat": {"until": "round == 2", "max": 2}, "tasks": tasks, "output": "{{ tasks.each.output[:1] }}"}
    model.answer = refusing("b")
    done = project.run({"on_failure": "continue", "tasks": [{"id": "work", **rounds}]})
    assert (done.code, done.json["files"]) == (3, {"out": "withheld"})
    model.answer = refusing(None)
    assert (project.resume().code, project.read("out")) == (0, "A")


def test_a_round_that_starts_afresh_makes_good_the_one_before(project, model):
    model.answer = refusing("b1")
    rounds = {
        "repeat": {"until": "output | length == 2", "max": 2},
        "tasks": [EACH | {"prompt": "{{ item }}{{ round }}"}],
    }
    done = project.run({"on_failure": "continue", "tasks": [{"id": "work", **rounds, "write": "out.json"}]})
    assert (done.code, json.loads(project.read("out.json"))) == (0, ["A2", "B2"])


def test_a_plan_whose_last_task_fails_writes_nothing(project, model):
    steps = [{"id": name, "agent": "worker", "prompt": name, "dependencies": []} for name in ("fine", "refused")]
    answers = {"fine": "done", "refused": Say("", "content_filter")}
    model.answer = lambda asked: answers.get(asked.prompt, {"tasks": steps})
    task = {"id": "work", "plan": {"agent": "boss", "objective": "Go.", "agents": ["worker"]}, "write": "out"}
    done = project.run({"on_failure": "continue", "agents": {"boss": {}, "worker": {}}, "tasks": [task]})
    assert (done.code, done.json["files"]) == (3, {"out": "withheld"})
    model.answer = lambda asked: "done"
    assert (project.resume().code, project.read("out")) == (0, "done")


def test_the_translation_example_catches_a_refusal_in_plain_words(project, model, run):
    shutil.copy(EXAMPLES / "translate/translate.yaml", project / "w.yaml")
    for name in "ab":
        project.write(f"docs/{name}.md", f"Page {name}. " * 50)
    translation = f"<translation>{'Oui. ' * 50}</translation>"
    model.answer = lambda asked: "I'm sorry, but I can't help with that." if "Page a" in asked.prompt else translation
    done = run()
    assert (done.code, set(done.failures.values())) == (3, {"VERIFICATION_FAILED"})
    assert ([each.name for each in project.folder.glob("i18n/*/docs/*")], done.json["output"]) == (
        ["b.md", "b.md"],
        "Done.",
    )
