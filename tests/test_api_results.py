import copy
import dataclasses
import json
import pickle
from xml.etree import ElementTree

import pydantic
import pytest

import ditto

pytestmark = pytest.mark.usefixtures("inside")

WORKFLOW = {
    "agents": {"clerk": {}},
    "tasks": [
        {"id": "each", "title": "Ask twice", "for_each": [1, 2], "agent": "clerk", "prompt": "About {{ item }}"},
        {"id": "held", "value": 1, "approval": True},
        {"id": "last", "value": 2},
    ],
}


def test_results_are_plain_data(project, model):
    team = ditto.Team(WORKFLOW)
    result = team.run(run_id="r")
    for value in (result, *team.get_tasks(), *ditto.list_runs(), *team.store.events()):
        assert pickle.loads(pickle.dumps(value)) == copy.deepcopy(value) == copy.copy(value) == value
    assert json.loads(json.dumps(copy.copy(result).as_json())) == project.show()
    assert dataclasses.asdict(result)["tasks"] == project.show()["tasks"]
    assert team.get_workflow_stats() == result.stats
    assert result.stats["calls"] == 2


def test_results_can_be_the_type_of_a_fastapi_response(project, model):
    team = ditto.Team(WORKFLOW)
    result, tasks = team.run(run_id="r"), team.get_tasks()
    assert json.loads(pydantic.TypeAdapter(ditto.RunResult).dump_json(result)) == project.show()
    assert json.loads(pydantic.TypeAdapter(list[ditto.TaskInfo]).dump_json(tasks))[0]["title"] == "Ask twice"


def test_errors_can_cross_between_processes():
    with pytest.raises(ditto.WorkflowFailed) as failed:
        ditto.Team({"tasks": [{"id": "a", "value": "{{ 1 / 0 }}"}]}).run()
    with pytest.raises(ditto.InvalidFile) as invalid:
        ditto.Team({"tasks": [{"id": "a"}]})
    for error in (failed.value, invalid.value):
        copied = pickle.loads(pickle.dumps(error))
        assert (str(copied), vars(copied)) == (str(error), vars(error))


def test_tasks_are_listed_before_a_run(model):
    team = ditto.Team(WORKFLOW)
    team.skip_task("last")
    before = team.get_tasks_by_status("pending")
    assert team.get_task("last").reason == "will be skipped"
    team.run()
    assert [(task.id, task.kind, task.agent, task.title) for task in before] == [
        (task.id, task.kind, task.agent, task.title) for task in team.get_tasks() if "[" not in task.id
    ]
    with pytest.raises(ditto.DittoError, match="did you mean 'held'"):
        team.get_task("hold")


def test_a_pending_task_says_what_it_waits_for(project, model):
    assert project.run(WORKFLOW).json["tasks"]["last"]["reason"] == "waits for held"
    assert ditto.Team.from_run("r").get_task("last").reason == "waits for held"


def test_warn_is_a_log_level(project, model, capfd):
    ditto.Team(WORKFLOW, log_level="warn").run()
    assert capfd.readouterr().err.split() == ["waiting", "held", "for", "approval"]
    assert project.run(WORKFLOW, "--log-level", "warn").err.startswith("waiting")


def test_events_and_junit_are_written_across_a_resume(project, model):
    team = ditto.Team(WORKFLOW, events="out/events.jsonl", junit=project / "out/junit.xml")
    team.run(run_id="r")
    team.validate_task("held")
    team.resume_sync()
    assert list(map(json.loads, project.read("out/events.jsonl").splitlines())) == project.events()
    totals = ElementTree.parse(project / "out/junit.xml").getroot().attrib
    assert (totals["tests"], totals["failures"]) == ("4", "0")
    assert "skipped message" not in project.read("out/junit.xml")


@pytest.mark.parametrize(
    ("team_options", "run_options", "message"),
    [
        ({"junit": "."}, {}, "cannot write"),
        ({"events": "."}, {}, "cannot write"),
        ({"on_failure": "halt"}, {}, "`on_failure` is"),
        ({}, {"limit": 0}, "at least 1"),
    ],
)
def test_a_bad_option_is_refused_before_anything_runs(model, team_options, run_options, message):
    with pytest.raises(ditto.DittoError, match=message):
        ditto.Team(WORKFLOW, **team_options).run(**run_options)
    assert not ditto.list_runs()
