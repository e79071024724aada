import pytest

import ditto

pytestmark = pytest.mark.usefixtures("inside")

FAILING = {"id": "a", "value": "{{ 1 / 0 }}"}
SETTLED = {"id": "tell", "join": "settled", "value": 1}
OPTIONAL = {"id": "a", "agent": "x", "optional": True, "prompt": "hi"}


def test_a_settled_join_that_a_failure_would_stop_is_explained(project):
    done = project.run({"tasks": [FAILING, SETTLED]})
    assert "another task failed and `on_failure` is not `continue`" in done.json["tasks"]["tell"]["reason"]
    checked, planned = project.ditto("validate", "w.yaml"), project.ditto("plan", "w.yaml")
    assert checked.code == 0
    for printed in (done.err, checked.err, planned.out):
        assert "`tell` has `join: settled`, but it will not run after a failure" in printed


@pytest.mark.parametrize(
    ("workflow", "is_warned"),
    [
        ({"tasks": [FAILING, SETTLED], "on_failure": "cancel"}, True),
        ({"tasks": [{"id": "group", "tasks": [FAILING, SETTLED]}]}, True),
        ({"tasks": [{**FAILING, "for_each": [1]}, SETTLED]}, True),
        ({"tasks": [FAILING, SETTLED], "on_failure": "continue"}, False),
        ({"tasks": [{"id": "group", "on_failure": "continue", "tasks": [FAILING, SETTLED]}]}, False),
        ({"tasks": [{**FAILING, "for_each": [1], "on_failure": "continue"}, SETTLED]}, False),
        ({"tasks": [{**FAILING, "when": "{{ false }}"}, SETTLED]}, False),
    ],
)
def test_a_settled_join_is_warned_of_only_where_it_has_no_use(workflow, is_warned):
    assert len(ditto.Team(workflow).warnings) == is_warned


@pytest.mark.parametrize(
    ("prune", "task", "cause"),
    [
        ({"max_latency": 1, "max_fraction": 1}, FAILING, "`optional: true`"),
        ({"max_fraction": 1}, OPTIONAL, "neither `min_reliability` nor `max_latency`"),
        ({"max_latency": 1}, OPTIONAL, "`max_fraction` of 1 agent is less than one"),
        ({"max_latency": 1, "max_fraction": 1}, OPTIONAL, None),
    ],
)
def test_a_prune_that_can_skip_nothing_is_warned_of(model, prune, task, cause):
    warnings = ditto.Team({"prune": prune, "agents": {"x": {}}, "tasks": [task]}).warnings
    assert [cause in warning for warning in warnings] == ([True] if cause else [])
