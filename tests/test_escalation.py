"""`escalate`: a stronger model only where needed."""

import signal

import pytest
from support.project import eventually
from support.servers import Response, Say, calling, working, write

TOO_LONG = Response({"error": {"message": "This model's maximum context length is 8 tokens"}}, 400)
CHECKED = "fields: {n: integer}, verify: [{that: output.n == 1}]"
RIGHT, WRONG = {"n": 1}, {"n": 2}


def one_task(keys=CHECKED, top=""):
    return f"{top}\ntasks: [{{id: a, prompt: go, escalate: lab/big, {keys}}}]"


def by_model(model, **answers):
    def answer(asked):
        found = answers[asked.json["model"]]
        return found(asked) if callable(found) else found

    model.answer = answer


def asked_of(model):
    return [asked.json["model"] for asked in model.requests]


@pytest.mark.parametrize(
    ("weak", "calls", "cause", "reason"),
    [
        (TOO_LONG, 1, "too long", "context window"),
        (WRONG, 1, "failed a check", "output.n == 1"),
        ("prose", 3, "failed its schema", "not valid JSON"),
        (Say('{"n": 1}', finish="length"), 1, "refused or cut off", "cut off"),
        (Say("", finish="content_filter"), 1, "refused or cut off", "filter"),
        ("", 1, "no answer", "empty"),
    ],
)
def test_each_cause_escalates_and_replays_the_same(project, model, weak, calls, cause, reason):
    by_model(model, m=weak, big=RIGHT)
    done = project.run(one_task(), "--record", "--cache")
    assert (done.output, asked_of(model)) == (RIGHT, ["m"] * calls + ["big"])
    assert model.requests[-1].messages == model.requests[0].messages
    (step,) = done.json["escalations"]
    assert (step["task"], step["model"], step["to"], step["cause"]) == ("a", "lab/m", "lab/big", cause)
    assert reason in step["reason"] and done.json["answered_by"] == {"a": "lab/big"}
    for how in ("--replay", "--cache"):
        again = project.ditto("run", "w.yaml", "--json", how)
        assert (again.output, again.json["escalations"], len(model.requests)) == (RIGHT, [step], calls + 1)


def test_only_the_items_that_need_it_escalate_and_every_view_says_so(project, model):
    by_model(model, m=lambda asked: Say("x", "length" if asked.prompt == "hard" else "stop"), big="better")
    done = project.run("defaults: {escalate: lab/big}\ntasks: [{id: a, for_each: [easy, hard], prompt: '{{ item }}'}]")
    assert (done.output, done.json["answered_by"]) == (["x", "better"], {"a[easy]": "lab/m", "a[hard]": "lab/big"})
    assert "Answered by lab/m: 1; lab/big: 1" in done.err and "Escalated from lab/m (refused or cut off): 1" in done.err
    assert "by lab/big, after lab/m (refused or cut off)" in project.ditto("show", "r").out
    assert project.show("a[hard]")["model"] == "lab/big"
    assert "lab/big took over from" in project.ditto("show", "r", "a[hard]").out


def test_each_model_has_its_repairs_and_resets_and_a_retry_begins_with_the_first(project, model):
    model.answer = lambda asked: WRONG
    text = one_task(f"{CHECKED}, repairs: 1, resets: 1, retries: 1").replace("lab/big", "[lab/mid, lab/m, lab/big]")
    assert project.run(text).failures == {"a": "VERIFICATION_FAILED"}
    assert asked_of(model) == (["m"] * 4 + ["mid"] * 4 + ["big"] * 4) * 2


def test_an_outage_falls_back_and_does_not_escalate(project, model):
    down = Response("no", 400)
    text = one_task(f"agent: x, {CHECKED}", "agents: {x: {fallback: lab/spare}}")
    by_model(model, m=down, spare=RIGHT)
    assert project.run(text).json["answered_by"] == {"a": "lab/spare"}
    by_model(model, m=down, spare=down)
    assert project.resume("--from", "a").failures == {"a": "MODEL_FAILED"}
    by_model(model, m=WRONG, big=down)
    assert project.resume().failures == {"a": "MODEL_FAILED"}
    assert asked_of(model) == ["m", "spare", "m", "spare", "m", "big"]


def test_a_providers_moderation_escalates_and_replays(project, model):
    by_model(model, m=Response({"error": {"message": "Blocked by the content filter."}}, 400), big=RIGHT)
    assert project.run(one_task(CHECKED), "--record").output == RIGHT
    assert (project.ditto("run", "w.yaml", "--json", "--replay").output, asked_of(model)) == (RIGHT, ["m", "big"])


def test_a_fallback_with_room_is_tried_again_after_its_outage(project, model):
    by_model(model, m=TOO_LONG, spare=lambda asked: RIGHT if len(model.requests) > 2 else Response("no", 400))
    done = project.run(one_task(f"agent: x, retries: 1, {CHECKED}", "agents: {x: {fallback: lab/spare}}"))
    assert (done.output, asked_of(model)) == (RIGHT, ["m", "spare", "m", "spare"])


def test_the_judge_and_the_contract_are_the_same_for_every_model(project, model):
    def judge(asked):
        if "Judge this" not in asked.prompt:
            return "be good"
        return {"reason": "so", "verdict": "pass" if "<answer>\ngood" in asked.prompt else "fail"}

    by_model(model, m="bad", big="good", judge=judge)
    text = one_task("contract: {agent: j}, verify: [{agent: j}]", "agents: {j: {model: lab/judge}}")
    done = project.run(text)
    assert (done.output, done.json["answered_by"]) == ("good", {"a": "lab/big"})
    assert asked_of(model) == ["judge", "m", "judge", "big", "judge"]


def test_a_judge_that_is_cut_off_is_no_reason_to_escalate(project, model):
    by_model(model, m="fine", judge=Say("{", "length"))
    done = project.run(one_task("verify: [{agent: j}]", "agents: {j: {model: lab/judge}}"))
    assert (done.failures, asked_of(model)) == ({"a": "MODEL_FAILED"}, ["m", "judge"])


def test_the_next_model_begins_from_the_original_files(project, model):
    by_model(model, m=working([write("out/junk", "x")]), big=working([write("out/good", "y")]))
    keys = "agent: x, write_scope: out/, verify: [{run: test -e out/good}]"
    done = project.run(one_task(keys, "agents: {x: {tools: [write_file]}}"))
    assert (done.output, [path.name for path in (project / "out").iterdir()]) == ("done", ["good"])
    assert not list(project.folder.glob(".ditto/runs/r/*.patch"))


def test_tools_that_must_not_be_repeated_are_not_given_to_a_second_model(project, model):
    model.answer = calling(("pay", {}))
    top = "tools: {pay: {description: Pays., run: echo paid >> log}}\nagents: {x: {tools: [pay]}}"
    done = project.run(one_task("agent: x, recoverable: false, verify: [{that: output == 'never'}]", top))
    assert (done.failures, project.lines("log")) == ({"a": "VERIFICATION_FAILED"}, ["paid"])


def test_a_candidate_escalates_by_itself(project, model):
    by_model(model, m=WRONG, big=RIGHT)
    done = project.run(one_task(f"{CHECKED}, best_of: {{count: 2, pick: fewest_changes}}"), "--record")
    assert (done.output, sorted(asked_of(model))) == (RIGHT, ["big", "big", "m", "m"])
    assert project.ditto("run", "w.yaml", "--json", "--replay").output == RIGHT


@pytest.mark.parametrize("weak", [TOO_LONG, WRONG])
def test_a_resume_after_kill_9_does_not_ask_the_first_model_again(project, model, weak):
    by_model(model, m=weak, big=lambda asked: project.await_file("go") and RIGHT)
    running = project.start(one_task())
    eventually(lambda: "big" in asked_of(model))
    running.signal(signal.SIGKILL)
    running.wait()
    project.write("go", "")
    done = project.resume()
    assert (done.output, asked_of(model).count("m"), len(done.json["escalations"])) == (RIGHT, 1, 1)


def test_adding_it_to_a_failed_run_repeats_nothing_that_completed(project, model):
    by_model(model, m=lambda asked: "" if asked.prompt == "hard" else "x", big="better")
    assert project.run("tasks: [{id: a, for_each: [easy, hard], concurrency: 1, prompt: '{{ item }}'}]").code == 1
    project.edit("prompt:", "escalate: lab/big, prompt:")
    assert (project.resume().output, model.prompts) == (["x", "better"], ["easy", "hard", "hard", "hard"])


def test_feedback_goes_to_the_model_that_wrote_the_answer(project, model):
    by_model(model, m="", big=lambda asked: f"draft {len(asked.messages)}")
    assert project.run(one_task("approval: true"), "--record").code == 4
    project.ditto("feedback", "r", "a", "shorter")
    assert project.resume().json["tasks"]["a"]["awaiting"] == "draft 3"
    project.ditto("approve", "r", "a")
    assert (project.resume().output, asked_of(model)) == ("draft 3", ["m", "big", "big"])
    assert project.ditto("run", "w.yaml", "--json", "--replay").json["tasks"]["a"]["awaiting"] == "draft 3"


def test_the_budget_covers_every_model(project, model):
    by_model(model, m=WRONG)
    assert project.run(one_task(top="budget: {calls: 1}")).failures == {"a": "BUDGET_EXCEEDED"}
    assert asked_of(model) == ["m"]


def test_with_a_model_on_the_command_line_no_other_is_asked(project, model):
    by_model(model, other=WRONG)
    done = project.run(one_task().replace("lab/big", "openai/big"), "--model", "lab/other")
    assert (done.failures, asked_of(model)) == ({"a": "VERIFICATION_FAILED"}, ["other"])


def test_a_stub_stands_for_every_model(project, model):
    project.write("w.yaml", one_task())
    case = "{name: c, stubs: {a: {output: {n: 5}}}, expect: [output.n == 5]}"
    project.write("w.test.yaml", f"workflow: w.yaml\ncases: [{case}]")
    assert (project.ditto("test").code, model.requests) == (0, [])
