import pytest
from support.servers import Response

BATCH = "tasks: [{id: a, for_each: '{{ range(20) }}', prompt: '{{ item }}'}]\n"
PRICED = "models: {house: {name: lab/m, price: {input: 1000, output: 2000}}}\n"  # a call costs 2 cents


def test_calls_are_exact_under_concurrency_and_count_across_resumes(project, model):
    done = project.run(BATCH + "budget: {calls: 5}")
    assert (set(done.failures.values()), len(model.requests)) == ({"BUDGET_EXCEEDED"}, 5)
    assert (project.resume().code, len(model.requests)) == (1, 5)
    project.edit("calls: 5", "calls: 20")
    assert (project.resume().code, len(model.requests)) == (0, 20)


def test_retries_of_a_call_count(project, model):
    model.script(Response("busy", 503))
    done = project.run("budget: {calls: 2}\ntasks: [{id: a, prompt: go, retries: 3}]")
    assert (done.failures, len(model.requests)) == ({"a": "BUDGET_EXCEEDED"}, 2)


@pytest.mark.parametrize("budget", ["tokens: 40", "usd: 0.05"])
def test_tokens_and_dollars(project, model, budget):
    project.append("ditto.yaml", PRICED)
    done = project.run(BATCH + f"budget: {{{budget}}}", "--concurrency", 1)
    assert (done.failures, done.json["stats"]["cost_usd"]) == ({"a[3]": "BUDGET_EXCEEDED"}, 0.06)
    assert done.json["tasks"]["a"]["usage"]["cost_usd"] == 0.06 and "$0.06" in done.err


def test_dollars_need_a_price(project, model):
    done = project.run(BATCH + "budget: {usd: 1}")
    assert (done.code, model.requests) == (2, [])
    assert "w.yaml:2:" in done.err and "lab/m has no known price" in done.err
    assert "cost unknown" in project.run(BATCH).err
