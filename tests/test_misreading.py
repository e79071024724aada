"""Workflows that could be read in a way that their author did not mean."""

import pytest

ASK = "{id: ask, prompt: go}"
ROUNDS = "repeat: {until: round > 1, max: 2}"


def validate(project, *tasks):
    project.write("inner.yaml", f"tasks: [{ASK}]")
    project.write("w.yaml", "agents: {x: {}}\ntasks:\n" + "".join(f"  - {task}\n" for task in tasks))
    return project.ditto("validate", "w.yaml")


def when(condition):
    return f'{{id: then, value: 1, when: "{condition}"}}'


@pytest.mark.parametrize(
    "tasks",
    [
        [ASK, when("tasks.ask.output")],
        [when("{{ not tasks['ask'].output }}"), ASK],
        [ASK, when("1 > 0 and (false or tasks.ask.output | trim | lower)")],
        [ASK, when("tasks.ask.output.strip()")],
        [ASK, when("true if tasks.ask.output else false")],
        [f"{{id: ask, prompt: go, {ROUNDS}, best_of: {{count: 2}}}}", when("tasks.ask.output")],
        [f"{{id: n, tasks: [{ASK}]}}", when("tasks.n.output")],
        [f"{{id: n, tasks: [{ASK}], output: {{ok: '{{{{ tasks.ask.output }}}}'}}}}", when("tasks.n.output.ok")],
        [ASK, f"{{id: n, tasks: [{when('tasks.ask.output')}]}}"],
        [ASK, "{id: v, value: '{{ tasks.ask.output }}'}", when("tasks.v.output")],
        ["{id: n, workflow: inner.yaml}", when("tasks.n.output")],
        ["{id: n, plan: {agent: x, objective: go, agents: [x]}}", when("tasks.n.output")],
        ["{id: ask, for_each: [1], prompt: go}", when("tasks.ask.output[0]")],
        ["{id: ask, for_each: [1], prompt: go}", "{id: b, for_each: '{{ tasks.ask.output }}', when: item, value: 1}"],
        ["{id: ask, prompt: go, repeat: {until: output, max: 2}}"],
        ["{id: ask, prompt: go, repeat: {until: not previous, max: 2}}"],
        [f"{{id: n, tasks: [{ASK}], repeat: {{until: output, max: 2}}}}"],
        ["{id: ask, prompt: go, verify: [{that: output}]}"],
        ["{id: ask, prompt: go, verify: [{that: output}], best_of: {count: 2}}"],
    ],
)
def test_free_text_is_not_a_condition(project, tasks):
    done = validate(project, *tasks)
    assert done.code == 2 and "is a model's free text" in done.err and "`fields" in done.err


@pytest.mark.parametrize(
    "tasks",
    [
        [ASK, when("tasks.ask.output == 'yes' or 'ok' in tasks.ask.output | lower")],
        [ASK, when("tasks.ask.output.startswith('Y') and tasks.ask.output | regex_search('es')")],
        [ASK, when("tasks.ask.output is not none and not tasks.ask.error")],
        ["{id: ask, prompt: go, fields: {ok: boolean}}", when("tasks.ask.output.ok")],
        [f"{{id: ask, prompt: go, schema: {{type: boolean}}, {ROUNDS}}}", when("tasks.ask.output")],
        ["{id: ask, for_each: [1], prompt: go}", when("tasks.ask.output")],
        [ASK, f"{{id: n, tasks: [{{id: ask, run: echo}}, {when('tasks.ask.output')}]}}"],
        [ASK, "{id: v, value: \"{{ tasks.ask.output == 'yes' }}\"}", when("tasks.v.output")],
    ],
)
def test_text_may_be_compared_or_searched(project, tasks):
    done = validate(project, *tasks)
    assert done.code == 0, done.err


def test_values_that_pass_each_other_round_a_cycle_load(project):
    done = project.run("""
        allow_cycles: true
        tasks:
          - {id: a, value: "{{ tasks.b.output and tasks.b.output.x }}"}
          - {id: b, value: "{{ tasks.a.output and tasks.a.output.y }}"}
          - {id: c, value: 1, when: not tasks.b.output}
    """)
    assert done.output == 1


@pytest.mark.parametrize("expected", ["output", "not tasks.ask.output"])
def test_free_text_is_not_an_expectation(project, model, expected):
    validate(project, ASK)
    project.write("w.test.yaml", {"workflow": "w.yaml", "cases": [{"name": "c", "expect": [expected]}]})
    done = project.ditto("test")
    assert done.code != 0 and "is a model's free text" in done.err + done.out


@pytest.mark.parametrize("before", ["", "\n\n", " \r\n\t\n", "<think>hm</think>\n\n"])
def test_blank_lines_before_a_reply_are_dropped(project, model, before):
    model.script(f"{before}    indented\n\nmore\n")
    assert project.run(f"tasks: [{ASK}]").output == "    indented\n\nmore\n"


def test_later_turns_repeat_a_reply_as_it_came(project, model):
    model.script("\n\nno idea", {"ok": True})
    assert project.run("tasks: [{id: a, prompt: go, fields: {ok: boolean}}]").output == {"ok": True}
    assert model.requests[1].messages[1]["content"] == "\n\nno idea"


@pytest.mark.parametrize(
    "task",
    [
        "for_each: [3.9, 3.10], value: 1",
        "for_each: [{os: a, python: 3.10}], value: 1",
        "for_each: {os: [a], python: [3.10]}, value: 1",
        "plan: {agent: x, objective: go, operations: {o: {each: [3.10], value: 1}}}",
    ],
)
def test_an_item_that_would_lose_digits_is_refused(project, task):
    done = validate(project, f"{{id: a, {task}}}")
    assert done.code == 2 and '3.10 would be read as 3.1; write "3.10" for text' in done.err


def test_codes_stay_as_typed_and_quantities_stay_numbers(project):
    project.write("d.yaml", "{zip: 01234, version: 1.10, price: 9.90}")
    project.write("inner.yaml", "{inputs: {zip: {default: x}}, tasks: [{id: a, value: '{{ inputs.zip }}'}]}")
    done = project.run("""
        inputs:
          zip: {default: 01234}
          python_versions: {type: array, default: [3.9, 3.10]}
          heat: {default: 0.70}
          count: {type: integer, default: 010}
        tasks:
          - {id: items, for_each: [1, 2.5, 01234, "3.10", !!float 1.50], value: "{{ item }}"}
          - {id: rows, for_each: [{id: 3.10, price: 9.90}], value: ["{{ item.id }}", "{{ item.price * 2 }}"]}
          - {id: data, value: {phone: +15551234567, offset: +5, rate: 1e-5, zero: 0, half: 0.50}}
          - {id: file, value: "{{ load('d.yaml') }}", write: out.yaml}
          - {id: sub, workflow: inner.yaml, with: {zip: 007}}
          - {id: given, value: "{{ inputs }}"}
    """)
    assert done.code == 0, done.err
    assert {name: task["output"] for name, task in done.json["tasks"].items()} == {
        "items": [1, 2.5, "01234", "3.10", 1.5],
        "rows": [["3.10", 19.8]],
        "data": {"phone": "+15551234567", "offset": 5, "rate": 1e-5, "zero": 0, "half": 0.5},
        "file": {"zip": "01234", "version": "1.10", "price": 9.9},
        "sub": "007",
        "given": {"zip": "01234", "python_versions": [3.9, "3.10"], "heat": 0.7, "count": 10},
    }
    assert "'01234'" in project.read("out.yaml").replace('"', "'")


@pytest.mark.parametrize(
    ("items", "said"),
    [
        ("[{id: 1}, {id: 2}, {id: 3}, {id: 3}]", """two items have the same `id`, '3': {"id": 3} and {"id": 3}"""),
        ("[{id: 1}, {id: '1'}]", "the same `id`"),
        ("[{id: a}, {id: ' '}]", "item 2 has a blank `id`"),
        ("[{id: null}]", "item 1 has a blank `id`"),
        ("[{id: a}, {name: b}]", "item 2 has no `id`"),
        (f"[{{id: {'x' * 70}}}, {{id: {'x' * 70}}}]", "the same `id`"),
        (f"[{{id: 1}}, {{id: {'x' * 70}}}]", "the `id` of item 2 is too long or odd"),
        ("{row: [{id: a}, {id: a}], lang: [de, fr]}", "two items of `row` have the same `id`"),
    ],
)
def test_ids_must_tell_items_apart(project, items, said):
    done = project.run(f"tasks: [{{id: a, for_each: {items}, value: 1}}]")
    assert done.failures == {"a": "TEMPLATE_ERROR"} and said in done.err


def test_a_plan_refuses_duplicate_ids_before_it_asks(project, model):
    done = project.run("""
        agents: {x: {}}
        tasks: [{id: a, plan: {agent: x, objective: go, operations: {o: {each: [{id: 1}, {id: 1}], value: 1}}}}]
    """)
    assert (done.failures, model.requests) == ({"a": "TEMPLATE_ERROR"}, [])


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("for_each: [{id: 1}, {id: 1}], key: '{{ index }}'", ["0", "1"]),
        ("for_each: [x, x]", ["0", "1"]),
        (f"for_each: [{{id: a}}, {{id: {'x' * 70}}}]", ["0", "1"]),
        ("for_each: {row: [{id: a}, {id: b}], n: [1, 2]}", ["a,1", "a,2", "b,1", "b,2"]),
    ],
)
def test_keys_that_cannot_mislead(project, keys, expected):
    done = project.run(f"{{tasks: [{{id: a, {keys}, value: 1}}], output: '{{{{ tasks.a.results }}}}'}}")
    assert [each["key"] for each in done.output] == expected


def test_the_output_is_that_of_the_task_that_nothing_waits_for(project):
    done = project.run("""
        tasks:
          - {id: final, value: "{{ tasks.inner.output }}!"}
          - id: inner
            tasks:
              - {id: end, value: done, dependencies: [start]}
              - {id: start, value: begun}
    """)
    assert done.output == "done!"
    assert project.ditto("plan", "w.yaml", "--format", "json").json["output_task"] == "final"


def test_a_leader_may_list_the_final_task_first(project, model):
    steps = [{"id": "z", "operation": "end", "dependencies": ["a"]}, {"id": "a", "operation": "start"}]
    model.script({"tasks": steps})
    done = project.run("""
        agents: {x: {}}
        tasks: [{id: p, plan: {agent: x, objective: go, operations: {start: {value: begun}, end: {value: done}}}}]
    """)
    assert done.output == "done"


def test_a_secret_is_refused_as_a_lists_output_wherever_it_is_listed(project):
    secret, other = "{id: s, run: echo, secret: true, dependencies: %s}", "{id: o, run: echo, dependencies: %s}"
    assert "a secret output cannot" in validate(project, f"{{id: n, tasks: [{secret % '[o]'}, {other % '[]'}]}}").err
    assert validate(project, f"{{id: n, tasks: [{other % '[s]'}, {secret % '[]'}]}}").code == 0
