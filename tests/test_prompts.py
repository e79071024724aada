import json
import random
import time

import pytest
from support.servers import DROP, Response, Say

ORDER = "tasks: [{id: a, prompt: go, fields: {code: string, note: string?, tags: [string]}}]"
GOOD = {"code": "a ```json``` b", "note": None, "tags": ["}"]}
SAID = json.dumps(GOOD)


def test_a_bare_prompt_is_sent_with_nothing_added(project, model):
    project.write("w.yaml", """tasks: [{id: a, prompt: 'Like {"a": {"b": 1}}'}]""")
    assert project.ditto("run", "w.yaml").out == 're: Like {"a": {"b": 1}}\n'
    assert model.requests[0].messages == [{"role": "user", "content": 'Like {"a": {"b": 1}}'}]
    assert "temperature" not in model.requests[0].json


def test_an_agent_speaks_as_itself(project, model):
    project.run("""
        inputs: {town: {default: Oslo}}
        agents:
          guide: {name: Kari, role: "Guide to {{ inputs.town }}", goal: Be brief, background: Born there, params: {temperature: 0.2}}
        tasks: [{id: a, agent: guide, prompt: Where to eat?, expected_output: One name}]
    """)
    system, user = model.requests[0].messages
    assert all(word in system["content"] for word in ("Kari", "Guide to Oslo", "Be brief", "Born there"))
    assert (user["content"], model.requests[0].json["temperature"]) == (
        "Where to eat?\n\nExpected output: One name",
        0.2,
    )


def test_context(project, model):
    model.answer = lambda asked: asked.prompt.split()[-1].upper()
    project.run("""
        tasks:
          - {id: a, prompt: a}
          - {id: v, value: V}
          - {id: b, prompt: b}
          - {id: c, prompt: c}
          - {id: mention, prompt: "{{ tasks.a.output }} mention"}
          - {id: deps, prompt: deps, dependencies: [v]}
          - {id: none, prompt: none, context: []}
          - {id: named, prompt: named, context: [b, v]}
          - {id: fan, for_each: [1], prompt: fan}
          - {id: all, prompt: all, context: all, dependencies: [b]}
    """)
    given = {
        prompt.split()[-1]: "".join(line for line in prompt.splitlines()[:-1] if line.isupper())
        for prompt in model.prompts
    }
    assert given == {
        "a": "",
        "b": "A",
        "c": "AB",
        "mention": "",
        "deps": "V",
        "none": "",
        "named": "BV",
        "fan": "",
        "all": "AVB",
    }


@pytest.mark.parametrize(
    "reply",
    [
        SAID,
        f"```json\n{SAID}\n```",
        f'Sure [1], here it is: {SAID} — "enjoy" {{smile}}',
        f"Like this:\r\n```\r\n{json.dumps(GOOD, indent=2)}\r\n```\r\nDone.",
        f'<think>Draft: {{"code": "wrong", "note": null, "tags": []}}</think>\n{SAID}',
    ],
)
def test_json_is_found_however_it_is_wrapped(project, model, reply):
    model.script(reply)
    assert project.run(ORDER).output == GOOD
    assert len(model.requests) == 1
    assert model.requests[0].json["response_format"]["json_schema"]["schema"]["required"] == ["code", "note", "tags"]


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        ({"code": 7, "note": None, "tags": []}, "code: 7 is not of type 'string'"),
        ("no idea", "not valid JSON"),
        (f"Either {SAID} or {json.dumps(GOOD | {'code': 'b'})}", "several different answers"),
        (f'{{"orders": [{SAID}, ', "not valid JSON"),
    ],
)
def test_a_bad_reply_is_sent_back(project, model, bad, complaint):
    model.script(bad, GOOD)
    done = project.run(ORDER)
    assert (done.output, done.json["stats"]["parsing_errors"]) == (GOOD, 1)
    assert complaint in model.requests[1].last


def test_a_reply_is_repaired_twice_at_most_and_the_spend_counts(project, model):
    model.script("no")
    done = project.run(ORDER)
    assert done.failures == {"a": "INVALID_MODEL_OUTPUT"}
    assert [done.json["stats"][key] for key in ("calls", "input_tokens", "output_tokens")] == [3, 30, 15]


def test_a_schema_may_be_a_file_or_hold_templates(project, model):
    project.write("s.json", {"type": "array", "description": "{{ not a template }}"})
    model.script([1], {"pick": "x"}, {"pick": "b"})
    assert project.run("""
        tasks:
          - {id: a, prompt: go, schema: s.json}
          - {id: b, prompt: go, fields: {pick: {enum: "{{ ['a', 'b'] }}"}}}
    """).output == {"pick": "b"}


@pytest.mark.parametrize(
    "reply", [Say("half an ans", "length"), Say("x", "content_filter"), Say("x", "novel"), Say(" "), Say("<think>hm")]
)
def test_a_cut_off_refused_or_empty_reply_changes_nothing(project, model, reply):
    model.script(reply)
    project.write("out.txt", "as it was")
    done = project.run("tasks: [{id: a, prompt: go, write: out.txt}]")
    assert (done.failures, project.read("out.txt")) == ({"a": "MODEL_FAILED"}, "as it was")


def test_passing_faults_are_retried_and_counted(project, model):
    model.script(DROP, Response("busy", 503), "fine")
    done = project.run("tasks: [{id: a, prompt: go}]")
    assert (done.output, done.json["stats"]["calls"], done.json["stats"]["call_errors"]) == ("fine", 3, 2)


def test_tasks_that_share_an_agent_keep_their_own_results_and_tokens(project, model):
    delays = random.Random(1).choices([0, 0.02, 0.05], k=50)

    def answer(asked):
        time.sleep(delays[number := int(asked.prompt)])
        return Say(f"#{number}", tokens=(number, 1))

    model.answer = answer
    tasks = [{"id": f"t{n}", "agent": "x", "prompt": n, "parallel": True} for n in range(50)]
    result = project.run(json.dumps({"concurrency": 50, "agents": {"x": {}}, "tasks": tasks})).json
    assert [(task["output"], task["usage"]["input_tokens"]) for task in result["tasks"].values()] == [
        (f"#{n}", n) for n in range(50)
    ]
    assert result["stats"]["input_tokens"] == sum(range(50))


@pytest.mark.parametrize(("name", "said"), [("absent.gguf", "no such file"), ("w.yaml", "not a GGUF file")])
def test_a_missing_local_model_is_found_before_anything_runs(project, name, said):
    done = project.run(f"tasks: [{{id: a, run: touch ran}}, {{id: b, prompt: go, model: local/{name}}}]")
    assert done.code == 2 and (said in done.err or "`local` extra" in done.err)
    assert not (project / "ran").exists()
