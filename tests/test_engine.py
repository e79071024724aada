"""What can be said of `engine` with no server. The rest is in tests/live/temporal."""

import json
import sys

import pytest
from support.servers import free_port

PLAIN = "tasks: [{id: a, run: echo hi, safe: true, queue: gpu}]"


def configure(project, **server):
    address = f"127.0.0.1:{free_port()}"
    project.write("ditto.yaml", {"engine": {"temporal": {"address": address, **server}}})
    return address


def without_temporal():
    sys.modules["temporalio"] = None


def test_without_an_engine_a_queue_has_no_effect_and_nothing_of_temporal_is_needed(project):
    done = project.run(PLAIN, setup=without_temporal)
    assert done.output == "hi" and "workers" not in done.json["tasks"]["a"]
    assert "needs `engine" in project.ditto("worker").err


def test_the_missing_extra_is_named(project):
    configure(project)
    for done in (project.run(PLAIN, setup=without_temporal), project.ditto("worker", setup=without_temporal)):
        assert done.code == 2 and "`temporal` extra" in done.err


def test_no_server_is_said_plainly(project):
    address = configure(project)
    for done in (project.run(PLAIN), project.ditto("worker")):
        assert done.code == 2 and f"cannot reach the Temporal server at {address}" in done.err


def test_a_rehearsal_is_local(project):
    configure(project)
    project.write("w.yaml", PLAIN)
    project.write("w.test.yaml", {"workflow": "w.yaml", "cases": [{"name": "n", "expect": ["output == 'hi'"]}]})
    assert project.ditto("test").code == project.ditto("plan", "w.yaml").code == 0


@pytest.mark.parametrize(
    ("server", "said"),
    [
        ({"address": "http://127.0.0.1"}, "a host and a port"),
        ({"tls": {"cert": "c.pem"}}, "`cert` and `key` must be set together"),
        ({"tls": {"ca": "absent.pem"}}, "cannot read"),
        ({"api_key_env": "T_KEY"}, "set T_KEY"),
    ],
)
def test_bad_settings(project, server, said):
    configure(project, **server)
    done = project.run(PLAIN)
    assert done.code == 2 and said in done.err


@pytest.mark.parametrize(
    ("template", "works"),
    [
        ("Bearer {{ secrets.A }}", True),
        ("{{ {'k': [secrets['A'] ~ 'x' if run.id else secrets.B]} }}", True),
        ("{{ secrets.A | sha256 }}", False),
        ("{{ secrets.A[:4] }}", False),
        ("{% if secrets.A %}x{% endif %}", False),
        ("{% set a = secrets.A %}{{ a | upper }}", False),
        ("{% filter upper %}{{ secrets.A }}{% endfilter %}", False),
    ],
)
def test_a_secret_can_be_put_in_place_but_not_computed_with(project, template, works):
    configure(project)
    project.write("w.yaml", {"tasks": [{"id": "a", "run": ["echo", template]}]})
    done = project.ditto("validate", "w.yaml")
    assert (done.code == 0, "only a worker knows a secret" in done.out + done.err) == (works, not works)


@pytest.mark.parametrize(
    ("workflow", "said"),
    [
        ({"tasks": [{"id": "a", "run": "true", "secret": True}]}, "Temporal's store"),
        ({"workdir": "..", "tasks": []}, "must be in the folder of ditto.yaml"),
    ],
)
def test_what_cannot_work_on_workers_is_refused(project, workflow, said):
    configure(project)
    done = project.run(json.dumps(workflow))
    assert done.code == 2 and said in done.err
