"""The runner sends and collects batches, while workers run the tools."""

import pytest
from batches.setting import quickly, serving
from providers.fakes.base import Turn
from support.temporal import ProjectWithWorkers

pytestmark = pytest.mark.live

WORKFLOW = {
    "tools": {"look": {"description": "Looks.", "run": "echo found"}},
    "agents": {"clerk": {"tools": ["look"]}},
    "tasks": [{"id": "ask", "for_each": ["a", "b"], "agent": "clerk", "prompt": "{{ item }}", "batch": True}],
}


@pytest.fixture
def kind_of_project():
    return ProjectWithWorkers


def test_an_agent_with_a_tool_finishes_over_two_batches(project):
    with serving("responses", project) as openai:
        openai.say = lambda heard: Turn(heard.results[0].strip()) if heard.results else Turn(calls=[("look", {})])
        assert project.run(WORKFLOW, setup=quickly).code == 4
        assert project.resume("--wait", setup=quickly).output == ["found"] * 2
    ran_on_workers = {event["kind"] for event in project.events("effect_finished") if event.get("worker")}
    assert (ran_on_workers, len(openai.batches), openai.live_calls) == ({"command"}, 2, 0)


def test_a_runner_without_the_key_is_refused_with_the_reason(project):
    with serving("responses", project):
        project.write(".env", "")
        refused = project.run(WORKFLOW)
    assert refused.code == 2 and "batches are sent from this machine, even with workers" in refused.err
