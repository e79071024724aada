"""OpenTelemetry traces, as a collector on loopback receives them."""

import sys

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from support.servers import Response, Say

import ditto

ONE_TASK = "tasks: [{id: a, value: 1}]"


@pytest.fixture
def collector(project, web):
    web.script(Response(b""))
    project.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = web.url
    return web


def spans_in(collector):
    batches = (ExportTraceServiceRequest.FromString(asked.body) for asked in collector.requests)
    return {span.name: span for each in batches for span in each.resource_spans[0].scope_spans[0].spans}


def attributes(span):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in span.attributes}


def without_the_extra():
    sys.modules["opentelemetry"] = None


def test_a_run_is_one_trace_with_no_text_in_it(project, model, collector):
    model.script(Say(calls=[("look", {})]), "CANARY reply")
    workflow = """
        tools: {look: {description: Looks, run: [echo, CANARY]}}
        agents: {clerk: {role: Clerk, tools: [look]}}
        tasks:
          - {id: ask, for_each: [x], agent: clerk, prompt: CANARY prompt}
          - {id: broken, run: echo CANARY >&2; exit 1}
        """
    done = project.run(workflow, env={"TRACEPARENT": f"00-{'ab' * 16}-{'cd' * 8}-01"})
    assert done.code == 1 and "collector" not in done.err
    spans = spans_in(collector)
    names = {span.span_id: name for name, span in spans.items()} | {b"\xcd" * 8: "the caller"}
    assert {name: names[span.parent_span_id] for name, span in spans.items()} == {
        "invoke_workflow w": "the caller",
        "task ask": "invoke_workflow w",
        "invoke_agent clerk": "task ask",
        "chat m": "invoke_agent clerk",
        "execute_tool look": "invoke_agent clerk",
        "task broken": "invoke_workflow w",
        "command": "task broken",
    }
    assert attributes(spans["chat m"]) == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "lab",
        "gen_ai.request.model": "m",
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": 5,
    }
    assert attributes(spans["invoke_workflow w"])["gen_ai.workflow.name"] == "w"
    assert attributes(spans["task broken"])["error.type"] == "TASK_EXECUTION_FAILED"
    assert not any(b"CANARY" in asked.body for asked in collector.requests)


def test_a_team_is_traced(inside, collector, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", f"{collector.url}/v1/traces")
    ditto.Team({"tasks": [{"id": "a", "value": 1, "approval": True}]}).run()
    statuses = {name: attributes(span)["ditto.status"] for name, span in spans_in(collector).items()}
    assert statuses == {"task a": "awaiting_approval", "invoke_workflow workflow": "blocked"}


def test_a_collector_that_never_answers_does_not_hold_the_run(project, collector):
    collector.answer = lambda asked: collector.closing.wait() and Response(b"")
    done = project.run(ONE_TASK, env={"OTEL_EXPORTER_OTLP_TIMEOUT": "100000"})
    assert done.output == 1 and done.err.count("The collector has not accepted") == 1


@pytest.mark.parametrize(
    ("options", "notice"),
    [
        ({"setup": without_the_extra}, "`otel` extra"),
        ({"env": {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}}, "not grpc"),
        ({"env": {"OTEL_SDK_DISABLED": "true"}, "setup": without_the_extra}, None),
        ({"env": {"OTEL_TRACES_EXPORTER": "none"}, "setup": without_the_extra}, None),
    ],
)
def test_a_run_goes_on_untraced(project, collector, options, notice):
    done = project.run(ONE_TASK, **options)
    assert done.output == 1 and not collector.requests
    assert [notice in line for line in done.err.splitlines() if "traces" in line] == ([True] if notice else [])
