"""`plan` names the failures that it can see, and its time allows for reused replies."""

import time

import pytest


@pytest.mark.parametrize(
    ("items", "named"),
    [([{"id": "x"}, {"id": "x"}], "Will fail: each: "), (["latin.md"], "Will fail: each[latin.md]: INVALID_SOURCE")],
)
def test_a_failure_before_any_call_is_named(project, model, items, named):
    project.write("latin.md", "café".encode("latin-1"))
    tasks = [
        {"id": "each", "for_each": f"{{{{ {items} }}}}", "prompt": "{{ read(item) }}"},
        {"id": "then", "prompt": "{{ tasks.each.joined }}"},
    ]
    project.write("w.yaml", {"tasks": tasks})
    out = project.ditto("plan", "w.yaml").out
    assert named in out and "only a run can tell" not in out
    planned = project.ditto("plan", "w.yaml", "--format", "json").json["failures"]
    assert planned == project.ditto("run", "w.yaml", "--json").json["failures"]


def test_the_time_allows_for_reuse(project, model):
    model.answer = lambda asked: time.sleep(0.1) or "ok"
    project.run("""tasks: [{id: a, for_each: "{{ range(8) }}", prompt: "{{ item }}", cache: true, concurrency: 1}]""")
    project.edit("range(8)", "range(9)")
    few, every = (
        project.ditto("plan", "w.yaml", "--format", "json", flag).json["estimate"]["seconds"]
        for flag in ("--cache", "--no-cache")
    )
    assert few == pytest.approx(every / 8, abs=0.002)
