"""Where text may go: `resume --failed --model`, templates in `model`, and the checks before a run."""

import signal
import subprocess

import pytest
from support.project import eventually
from support.servers import Model

from ditto import Team, WorkflowFailed

ITEMS = """
    on_failure: continue
    tasks:
      - {id: a, for_each: [easy, hard], prompt: "{{ item }}", verify: [{that: output != 'bad'}]}
      - {id: b, prompt: "sum {{ tasks.a.output | join(' ') }}", join: settled}
"""


def weak_on_hard(asked):
    return "bad" if (asked.json["model"], asked.prompt) == ("m", "hard") else f"{asked.json['model']}:{asked.prompt}"


def calls(model):
    return [f"{asked.json['model']}:{asked.prompt}" for asked in model.requests]


def test_failed_gives_only_the_failures_to_the_model_and_the_recording_replays(project, model):
    model.answer = weak_on_hard
    assert project.run(ITEMS, "--record", "--cache").failures == {"a[hard]": "VERIFICATION_FAILED"}
    model.requests.clear()
    done = project.resume("--failed", "--model", "lab/big")
    assert (done.output, calls(model)) == ("m:sum m:easy big:hard", ["big:hard", "m:sum m:easy big:hard"])
    assert done.json["answered_by"] == {"a[hard]": "lab/big"} and "lab/big takes over a[hard]" in done.err
    replayed = project.ditto("run", "w.yaml", "--json", "--replay")
    assert (project.resume().output, replayed.output, len(model.requests)) == (done.output, done.output, 2)
    assert replayed.json["answered_by"] == {"a[hard]": "lab/big"}
    (project / "w.recording.yaml").unlink()
    for name in ("a", "renamed"):
        project.write("w.yaml", ITEMS.replace("id: a,", f"id: {name},").replace("tasks.a.", f"tasks.{name}."))
        again = project.ditto("run", "w.yaml", "--json", "--cache")
        assert (again.output, again.json["answered_by"]) == (done.output, {f"{name}[hard]": "lab/big"})
    assert "m:hard" not in calls(model)


def test_the_choice_outlasts_a_kill_and_ends_with_a_model_for_everything(project, model):
    model.answer = lambda asked: (asked.json["model"] != "big" or project.await_file("go")) and weak_on_hard(asked)
    project.run(ITEMS)
    running = project.spawn("resume", "r", "--failed", "--model", "lab/big")
    eventually(lambda: "big:hard" in calls(model))
    running.signal(signal.SIGKILL)
    running.wait()
    project.write("go", "")
    assert project.resume().output == project.resume("--from", "a").output == "m:sum m:easy big:hard"
    assert project.resume("--model", "lab/x").output == "x:sum x:easy x:hard"


@pytest.mark.parametrize(
    "keys",
    [
        "best_of: {count: 2}, verify: [{that: output != 'bad'}]",
        "repeat: {until: output != 'bad', max: 2}",
        "escalate: lab/m, verify: [{that: output != 'bad'}]",
    ],
)
def test_failed_reaches_candidates_and_rounds(project, model, keys):
    model.answer = weak_on_hard
    assert project.run(f"tasks: [{{id: a, prompt: hard, {keys}}}]", "--record").code == 1
    assert project.resume("--failed", "--model", "lab/big").output == "big:hard"
    assert project.ditto("run", "w.yaml", "--json", "--replay").output == "big:hard"


def test_failed_reaches_a_leader(project, model):
    plan = {"tasks": [{"id": "t", "operation": "one", "dependencies": []}]}
    model.answer = lambda asked: plan if asked.json["model"] == "big" else "no plan"
    text = "agents: {x: {}}\ntasks: [{id: a, plan: {agent: x, objective: go, operations: {one: {value: 1}}}}]"
    assert project.run(text).failures == {"a": "INVALID_PLAN"}
    assert project.resume("--failed", "--model", "lab/big").output == 1


def test_failed_in_python(project, model, inside):
    model.answer = weak_on_hard
    team = Team(project.write("w.yaml", "tasks: [{id: a, prompt: hard, verify: [{that: output != 'bad'}]}]"))
    with pytest.raises(WorkflowFailed):
        team.run()
    assert team.resume_sync(failed_model="lab/big").output == "big:hard"


def test_mistakes_with_failed_change_nothing(project, model):
    model.answer = weak_on_hard
    project.run(ITEMS)
    for more, said in [
        ((), "needs --model"),
        (("--model", "big"), "neither provider/name"),
        (("--model", "openai/big"), "OPENAI_API_KEY"),
        (("--model", "lab/big", "--replay"), "a replay calls no model"),
    ]:
        refused = project.resume("--failed", *more)
        assert refused.code == 2 and said in refused.err
    assert project.resume().failures == {"a[hard]": "VERIFICATION_FAILED"}


ALIASES = "models: {small: lab/s, large: lab/l}\n"


def with_template(template, items="'{{ inputs.names }}'"):
    task = f'{{id: a, for_each: {items}, key: "{{{{ index }}}}", prompt: go, model: "{template}"}}'
    return f"inputs: {{names: {{type: array, default: []}}}}\non_failure: continue\ntasks: [{task}]"


@pytest.mark.parametrize(
    ("template", "names", "asked"),
    [
        ("{{ item }}", '["small", "large", "lab/l", "lab/other", "far/m", 5]', ["s", "l", "l", None, None, None]),
        ("lab/{{ item }}", '["x", "org/y:7b", "../z", "a?b", "*", ""]', ["x", "org/y:7b", None, None, None, None]),
        ("{{ 'lab/x' if item else 'large' }}", "[true, false]", ["x", "l"]),
        ("{% if item %} lab/x {% else %} small {% endif %}", "[true, false]", ["x", "s"]),
        ("{{ item.m | default('lab/x') }}", '[{}, {"m": "large"}]', ["x", "l"]),
    ],
)
def test_data_chooses_only_among_the_models_that_the_author_names(project, model, template, names, asked):
    model.answer = lambda each: each.json["model"]
    with Model() as far:
        project.append("ditto.yaml", f"  far: {{base_url: '{far.url}/v1'}}\n{ALIASES}")
        done = project.run(with_template(template), "-i", f"names={names}")
    assert [each["output"] for each in done.json["tasks"]["a"]["results"]] == asked
    assert set(done.failures.values()) <= {"INVALID_INPUT"} and not far.requests
    assert list(done.json["answered_by"].values()) == [f"lab/{name}" for name in asked if name]


def test_models_listed_in_for_each_need_no_alias_and_no_other_key(project, model):
    model.answer = lambda each: each.json["model"]
    project.append("ditto.yaml", "models: {unused: openai/big}\n")
    assert project.run(with_template("{{ item }}", "[lab/x, lab/y]")).output == ["x", "y"]


def test_adding_the_missing_alias_repeats_nothing(project, model):
    project.append("ditto.yaml", "models:\n  small: lab/s\n")
    done = project.run(with_template("{{ item }}"), "-i", 'names=["small", "large"]')
    assert "'large', but may be only small" in done.err
    project.edit("lab/s\n", "lab/s\n  large: lab/l\n", "ditto.yaml")
    assert (project.resume().code, calls(model)) == (0, ["s:go", "l:go"])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (with_template("{{ item }}"), "names no model"),
        (with_template("local/{{ item }}"), "a file or a download"),
        (with_template("nobody/{{ item }}"), "unknown provider 'nobody'"),
        (with_template("lab/{{ read('name') }}"), "not on `read`"),
        (with_template("openai/{{ item }}"), "OPENAI_API_KEY"),
        ("budget: {usd: 1}\n" + with_template("lab/{{ item }}"), "unknown until data names it"),
        ("tasks: [{id: a, prompt: go, escalate: [lab/x, huge]}]", "'huge' is neither"),
        ("tasks: [{id: a, prompt: go, escalate: openai/big}]", "OPENAI_API_KEY"),
        ("budget: {usd: 1}\ntasks: [{id: a, prompt: go, escalate: lab/big}]", "lab/big has no known price"),
        ("tasks: [{id: a, run: 'true', escalate: lab/big}]", "`prompt`"),
        ("agents: {x: {command: [cat]}}\ntasks: [{id: a, agent: x, prompt: go, escalate: lab/x}]", "does not apply"),
        ("tasks: [{id: a, prompt: go}, {id: b, prompt: on it, escalate: openai/big}]", "could be sent to openai"),
        (
            "inputs: {x: {default: 1}}\ntasks: [{id: a, prompt: go}, "
            "{id: b, prompt: on it, model: \"{{ 'lab/m' if inputs.x else 'openai/big' }}\"}]",
            "could be sent to lab or openai",
        ),
    ],
)
def test_a_mistake_is_found_before_anything_runs(project, model, text, said):
    done = project.run(text)
    assert (done.code, model.requests) == (2, []) and said in done.err


def test_plan_against_shows_a_new_model(project, model):
    project.write("w.yaml", "tasks: [{id: a, prompt: go}]")
    author = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "First"]):
        subprocess.run(["git", *author, *arguments], cwd=project.folder, check=True, capture_output=True)
    project.edit("go", "go, escalate: [lab/big, anthropic/big]")
    changes = project.ditto("plan", "w.yaml", "--against", "HEAD", "--format", "json").json["changes"]
    assert (changes["changed"], changes["permissions"]["models"]) == (["a"], ["anthropic/big", "lab/big"])
    assert changes["permissions"]["hosts"] == ["api.anthropic.com"]
