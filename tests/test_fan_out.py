import json
import threading

import pytest


def keys_of(project, over, **more):
    done = project.run(json.dumps({"tasks": [{"id": "a", "for_each": over, "value": "{{ index }}", **more}]}))
    return [result["key"] for result in done.json["tasks"]["a"]["results"]] if done.code == 0 else done.failures


@pytest.mark.parametrize(
    ("over", "keys"),
    [
        (["de", 7, True], ["de", "7", "true"]),
        ([{"id": "north"}, {"id": "south"}], ["north", "south"]),
        ("{{ files('*.md') }}", ["a.md"]),
        ({"page": "{{ files('*.md') }}", "lang": ["de", "ja"]}, ["a.md,de", "a.md,ja"]),
        (["same", "same"], ["0", "1"]),
        (["two\nlines", {"no": "id"}], ["0", "1"]),
        ([], []),
        ("{{ 'text' }}", {"a": "TEMPLATE_ERROR"}),
        ({"a": "{{ range(2000) }}", "b": "{{ range(2000) }}"}, {"a": "LIMIT_EXCEEDED"}),
    ],
)
def test_default_keys(project, over, keys):
    project.write("a.md", "x")
    assert keys_of(project, over) == keys


def test_own_keys_must_differ(project):
    assert keys_of(project, [1, 3], key="{{ item % 2 }}") == {"a": "TEMPLATE_ERROR"}


def test_what_later_tasks_see(project):
    done = project.run("""
        on_failure: continue
        tasks:
          - id: each
            for_each: [1, 0, 2]
            value: {half: "{{ 2 // item }}"}
          - id: see
            value: {output: "{{ tasks.each.output }}", rows: "{{ tasks.each.rows }}", status: "{{ tasks.each.status }}",
                    failed: "{{ tasks.each.failures | map(attribute='key') }}", second: "{{ tasks.each.results[1].item }}"}
    """)
    assert (done.code, done.failures) == (3, {"each[0]": "TEMPLATE_ERROR"})
    assert done.json["output"] == {
        "output": [{"half": 2}, {"half": 1}],
        "rows": [{"key": "1", "half": 2}, {"key": "2", "half": 1}],
        "status": "partial",
        "failed": ["0"],
        "second": 0,
    }


@pytest.mark.parametrize(
    ("least", "code", "status"), [(2, 3, "partial"), ("66%", 3, "partial"), (3, 1, "failed"), ("67%", 1, "failed")]
)
def test_min_success(project, least, code, status):
    done = project.run(f"tasks: [{{id: a, for_each: [1, 0, 2], value: '{{{{ 1 / item }}}}', min_success: {least}}}]")
    assert (done.code, done.statuses["a"]) == (code, status)


@pytest.mark.parametrize("where", ["run", "fan-out", "agent"])
@pytest.mark.parametrize("cap", [1, 2])
def test_overlap_is_exactly_the_cap(project, model, where, cap):
    together = threading.Barrier(cap, timeout=20)

    def answer(asked):
        together.wait()
        model.closing.wait(0.03)  # long enough for one too many to arrive
        return "ok"

    model.answer = answer
    caps = {name: cap if name == where else 8 for name in ("run", "fan-out", "agent")}
    done = project.run(f"""
        concurrency: {caps["run"]}
        agents: {{x: {{concurrency: {caps["agent"]}}}}}
        tasks: [{{id: a, agent: x, prompt: "{{{{ item }}}}", for_each: [1, 2, 3, 4], concurrency: {caps["fan-out"]}}}]
    """)
    assert (done.code, model.peak, done.json["stats"]["peak_concurrency"]) == (0, cap, cap)


def test_a_slow_item_holds_back_no_other(project):
    assert project.run("""
        concurrency: 2
        tasks:
          - id: a
            for_each: [slow, b, c, last]
            env: {I: "{{ item }}"}
            timeout: 20
            run: touch $I; while [ $I = slow -a ! -e last ]; do sleep 0.01; done; echo $I
    """).output == ["slow", "b", "c", "last"]


def test_nested_graphs_see_their_own_tasks_then_the_enclosing_ones(project):
    project.write("intro.md", "Hello")
    done = project.run("""
        concurrency: 1
        tasks:
          - id: page
            for_each: "{{ files('*.md') }}"
            tasks:
              - {id: name, value: inner}
              - id: check
                for_each: [1, 2]
                value: "{{ tasks.name.output }} {{ tasks.late.output }} {{ item }}"
            output: "{{ item.text }} {{ tasks.check.output | join(', ') }}"
          - {id: name, value: outer}
          - {id: late, value: late}
        output: "{{ tasks.page.output }}"
    """)
    assert done.output == ["Hello inner late 1, inner late 2"]
    assert project.show("page[intro.md].check[2]")["output"] == "inner late 2"


def test_a_table_has_a_row_for_every_item(project):
    done = project.run("""
        tasks:
          - id: a
            for_each: [{id: x, n: 0}, {id: y, n: 2}, {id: z, n: 3}]
            on_failure: continue
            when: item.n != 3
            value: {half: "{{ item.n // 2 or fail('nothing to halve') }}"}
          - {id: files, for_each: {page: "{{ files('*.yaml') }}", row: [{n: 1}], to: [de]}, value: ok}
          - {id: words, for_each: [hi], value: 1}
        output: ["{{ tasks.a.table }}", "{{ tasks.files.table | selectattr('page', 'eq', 'w.yaml') | list }}", "{{ tasks.words.table }}"]
    """)
    assert done.json["output"] == [
        [
            {"id": "x", "n": 0, "half": None, "error": "TASK_EXECUTION_FAILED: nothing to halve"},
            {"id": "y", "n": 2, "half": 1, "error": None},
            {"id": "z", "n": 3, "half": None, "error": "skipped"},
        ],
        [{"page": "w.yaml", "n": 1, "to": "de", "output": "ok", "error": None}],
        [{"item": "hi", "output": 1, "error": None}],
    ]
    assert list(done.json["output"][0][0]) == ["id", "n", "half", "error"]


@pytest.mark.parametrize(("item", "answer"), [("{Label: a}", "{label: b}"), ("{error: a}", "b")])
def test_a_table_refuses_two_columns_with_one_name(project, item, answer):
    done = project.run(
        f"tasks: [{{id: a, for_each: [{item}], value: {answer}}}, {{id: b, value: '{{{{ tasks.a.table }}}}'}}]"
    )
    assert list(done.failures.values()) == ["TEMPLATE_ERROR"] and "one comes from your data, and one from" in done.err


def test_a_field_that_clashes_with_a_column_is_found_before_any_call(project, model):
    done = project.run("""
        tasks:
          - {id: a, for_each: [{Label: x}], prompt: Label it., fields: {label: string}}
          - {id: b, value: "{{ tasks.a.table }}"}
    """)
    assert (done.failures, model.requests) == ({"a": "TEMPLATE_ERROR"}, []) and "such as `new_label`" in done.err


def test_a_whole_fan_out_can_be_used_though_it_makes_no_table(project):
    done = project.run("{tasks: [{id: a, for_each: [{error: 1}], value: 1}], output: '{{ tasks.a }}'}")
    assert list(done.output) == ["output", "status", "error", "results", "failures", "rows"]
