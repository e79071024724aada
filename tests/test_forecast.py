"""What `ditto plan` says that a run will ask for, and what it will cost."""

import time

import pytest
from support.project import EXAMPLES
from support.servers import Say

ITEMS = """tasks: [{id: a, for_each: "{{ files('docs/*') }}", prompt: "{{ item.text }}"}]"""


@pytest.fixture(autouse=True)
def priced(project, model):
    project.append("ditto.yaml", "models: {m: {name: lab/m, price: {input: 10, output: 30}}}")
    model.answer = lambda asked: Say("ok", tokens=(len(asked.prompt) // 4, len(asked.prompt) // 4))
    for n in range(20):
        project.write(f"docs/{n}", f"page {n} " * 500)


def plan(project, *flags):
    return project.ditto("plan", "w.yaml", "--format", "json", *flags).json


@pytest.mark.parametrize("flags", [(), ("--cache",), ("--no-cache",), ("--record",)])
def test_it_counts_as_the_run_does_and_its_range_holds_the_cost(project, run, flags):
    project.run(ITEMS, "--record")
    project.write("docs/3", "a new page " * 400)
    said, shown, done = plan(project, *flags), project.ditto("plan", "w.yaml", *flags).out, run(*flags)
    low, high = said["estimate"]["least_cost_usd"], said["estimate"]["cost_usd"]
    assert said["calls"]["paid"] == done.calls and "a[docs/3]" in said["calls"]["items"]
    assert high / 2 < low <= done.json["stats"]["cost_usd"] <= high
    assert [line[:5] for line in shown.splitlines() if "$" in line] == ["Cost:"]
    assert ("1 to make with --record" in shown) == (done.calls == 20)


@pytest.mark.parametrize("read", ["read('out/one')", "files('out/*') | length"])
def test_it_counts_on_what_earlier_tasks_would_write(project, run, read):
    writer = """{id: a, for_each: [one], value: old, write: "out/{{ item }}"}"""
    project.run(f"""tasks: [{writer}, {{id: b, prompt: "{{{{ {read} }}}}", cache: true}}]""")
    project.edit("[one], value: old", "[one, two], value: new")
    assert (plan(project)["calls"]["items"], project.read("out/one"), run().calls) == (["b"], "old", 1)


def test_an_attachment_has_a_price(project):
    project.write("scan.pdf", (EXAMPLES / "invoices/scans/1041.pdf").read_bytes())
    project.write("w.yaml", "tasks: [{id: a, prompt: go}]")
    without = plan(project)["estimate"]
    project.edit("go", "go, attachments: scan.pdf")
    more = [plan(project)["estimate"][key] - without[key] for key in ("least_cost_usd", "cost_usd")]
    assert more == pytest.approx([250 * 10 / 1e6, 3000 * 10 / 1e6])


@pytest.mark.parametrize(
    ("budget", "said"),
    [("calls: 19", "will"), ("calls: 20", None), ("tokens: 9000", "will"), ("usd: 0.5", "may"), ("usd: 5", None)],
)
def test_it_warns_of_the_budget(project, budget, said):
    project.write("w.yaml", f"budget: {{{budget}}}\n{ITEMS}")
    assert [each.split()[3] for each in plan(project)["warnings"]] == ([said] if said else [])


def test_a_tiny_cost_is_said_plainly(project):
    project.edit("input: 10, output: 30", "input: 0.001, output: 0.001", "ditto.yaml")
    project.write("w.yaml", "tasks: [{id: a, prompt: go}]")
    assert "Cost: under $0.0001\n" in project.ditto("plan", "w.yaml").out


def test_work_that_only_a_run_can_tell_leaves_the_range_open_until_it_has_run(project, run):
    project.write("w.yaml", ITEMS.replace("}]", "}, {id: b, prompt: '{{ tasks.a.output * 50 }}'}]"))
    assert "Cost: at least $0." in project.ditto("plan", "w.yaml").out
    cost, said = run().json["stats"]["cost_usd"], plan(project)["estimate"]
    assert said["least_cost_usd"] <= cost <= said["cost_usd"]


def test_an_answer_of_labels_is_priced_as_a_short_one(project):
    estimates = []
    for field in ("{enum: [cat, dog]}", "string"):
        project.write("w.yaml", f"tasks: [{{id: a, prompt: go, fields: {{kind: {field}}}}}]")
        estimates.append(plan(project)["estimate"])
    labels, text = (each["cost_usd"] for each in estimates)
    assert 0 < labels < text / 10


def test_one_slow_call_in_a_trial_does_not_set_the_time_of_the_whole_job(project, model):
    model.answer = lambda asked: (asked.prompt == "n3" and time.sleep(1)) or "ok"
    text = "tasks: [{id: a, for_each: '{{ range(500) | list }}', prompt: 'n{{ item }}', cache: true}]"
    trial = project.run(text, "--limit", "10")
    assert trial.code == 0 and plan(project)["estimate"]["seconds"] < 49  # which is 1 s for every ten items
