"""`ditto eval`: its figures, what it pays for, and its exit status."""

import signal

import pytest
from support.project import eventually
from support.servers import Say

import ditto

JUDGE = "  polite: {agent: judge, prompt: Is it polite?}"


def means(report, score="right"):
    return {name: each["scores"][score]["mean"] for name, each in report["variants"].items()}


def test_variants_are_scored_and_compared(sorting):
    sorting.project.append("ditto.yaml", "models:\n  big: {name: lab/large, price: {input: 1000, output: 2000}}\n")
    sorting.add(JUDGE)
    report = sorting.report()
    assert report["passed"]
    assert sorting.asked == {"small": 6, "large": 6, "judge": 12}
    assert means(report) == {"small": 0.5, "large": 1}
    assert means(report, "polite") == {"small": 0, "large": 0.5}
    small, large = report["variants"].values()
    assert (small["cases"], small["failed"], small["cost_usd"], large["cost_usd"]) == (6, 0, None, 0.12)
    assert small["scores"]["right"]["confusion"] == {"cat": {"cat": 3, "dog": 0}, "dog": {"cat": 3, "dog": 0}}
    assert "confusion" not in small["scores"]["polite"]
    assert report["comparisons"][0] == {
        "baseline": "small",
        "variant": "large",
        "score": "right",
        "better": ["c1", "c3", "c5"],
        "worse": [],
        "left_out": [],
        "difference": 0.5,
        "low": pytest.approx(-0.0855, abs=1e-4),
        "high": pytest.approx(0.8124, abs=1e-4),
    }


def test_the_workflow_runs_once_for_each_case_if_an_input_mentions_it(sorting):
    sorting.project.write(
        "w.yaml",
        """
        inputs: {n: integer, style: {type: string, default: plain}}
        tasks:
          - {id: parts, for_each: [1, 2, 3], value: "{{ item * inputs.n }}"}
          - {id: ask, prompt: "{{ inputs.style }} message {{ inputs.n }}", fields: {intent: string}}
        output: "{{ tasks.parts.output | sum }}"
        """,
    )
    sorting.project.write("cases.csv", "n\n1\n3\n4\n")
    sorting.project.write(
        "w.eval.yaml",
        """
        workflow: w.yaml
        inputs: {n: "{{ case.n }}"}
        cases: cases.csv
        variants: {as is: , gpt-4.1: {inputs: {style: 1.10}}, report: {}}
        scores:
          total: output
          dog: tasks.ask.output.intent == 'dog'
          tokens: tasks.ask.usage.output_tokens + usage.input_tokens
        """,
    )
    report = sorting.report("--limit", "2")
    assert means(report, "total") == {"as is": 12, "gpt-4.1": 12, "report": 12}  # --limit spares the inner fan-out
    assert means(report, "dog")["as is"] == 1
    assert means(report, "tokens")["as is"] == 15
    assert sum(prompt.startswith("1.10 message") for prompt in sorting.model.prompts) == 2
    assert means(sorting.report("--limit", "2"), "tokens")["as is"] == 15
    assert sorting.asked == {}


def test_a_fan_out_keeps_its_keys_and_what_its_items_need(sorting):
    sorting.project.write(
        "w.yaml",
        """
        tasks:
          - {id: verb, value: Sort}
          - id: classify
            for_each: [{text: none}]
            key: "{{ item.text | upper }}"
            tasks:
              - {id: ask, prompt: "{{ tasks.verb.output }}{{ item.note | default('') }} {{ item.text }}", fields: {intent: string}}
              - {id: letters, for_each: [{letter: a}], value: "{{ item.letter }}"}
            output: "{{ tasks.ask.output }}"
        """,
    )
    sorting.add("  same: tasks.classify.output == tasks.ask.output")
    report = sorting.report()
    assert report["comparisons"][0]["better"] == ["MESSAGE 1", "MESSAGE 3", "MESSAGE 5"]
    assert means(report, "same") == {"small": 1, "large": 1}
    assert sorting.model.prompts[0].startswith("Sort message")


def test_only_what_is_new_is_paid_for(sorting):
    sorting.project.append("ditto.yaml", "models:\n  big: {name: lab/large, price: {input: 1000, output: 2000}}\n")
    first = sorting.report()["variants"]["large"]
    sorting.edit("output.intent ==", "output.intent | lower ==")
    sorting.add(JUDGE)
    again = sorting.report()["variants"]["large"]
    assert sorting.asked == {"judge": 12}
    assert again["cost_usd"] == first["cost_usd"] == 0.12  # what the variant costs, though this run paid nothing
    assert again["latency"]["median"] == pytest.approx(first["latency"]["median"], abs=0.02)
    sorting.edit("variants:\n", "variants:\n  new: {model: lab/new}\n")
    sorting.report()
    assert sorting.asked == {"new": 6, "judge": 6}
    sorting.write_cases(7)
    sorting.project.edit("message 0,cat", "message 0,dog", "cases.csv")
    assert means(sorting.report())["large"] == 6 / 7
    assert sorting.asked == {"new": 1, "small": 1, "large": 1, "judge": 3}
    sorting.report("--no-cache")
    assert sum(sorting.asked.values()) == 42


def test_repeats_are_asked_afresh_and_averaged_first(sorting):
    sorting.drop_variants()
    sorting.report()
    sorting.model.answer = lambda asked: {"intent": "cat"}
    report = sorting.report("--repeat", "3")
    assert sorting.asked == {"m": 12}
    assert report["variants"]["current"]["cases"] == 6
    assert means(report) == {"current": pytest.approx((3 + 3 / 3) / 6)}


def test_a_failed_case_never_improves_a_score(sorting):
    sorting.model.answer = lambda asked: sorting.refusal if asked.json["model"] == "large" else sorting.sort(asked)
    sorting.add(f"  harmless: output != 'rude'\n  brief: -(output.intent | length)\n{JUDGE}")
    report = sorting.report(code=1)
    assert report["variants"]["large"]["failed"] == 6
    assert means(report, "harmless") == {"small": 1, "large": 0}
    assert means(report, "brief") == {"small": -3, "large": -3}
    assert sorting.asked["judge"] == 6
    assert report["variants"]["large"]["scores"]["right"]["confusion"]["dog"] == {"cat": 0, "dog": 0, "(failed)": 3}


def test_a_case_that_no_variant_answered_is_in_the_confusion_table(sorting):
    sorting.model.answer = lambda asked: sorting.refusal if "message 1" in asked.prompt else sorting.sort(asked)
    assert sorting.report()["variants"]["large"]["scores"]["right"]["confusion"]["dog"] == {
        "cat": 0,
        "dog": 2,
        "(failed)": 1,
    }


def test_a_result_with_a_failure_inside_is_a_failed_case(sorting):
    sorting.project.write(
        "w.yaml",
        """
        inputs: {n: integer}
        on_failure: continue
        tasks: [{id: parts, for_each: [1, 2], value: "{{ fail('no') if item == inputs.n else item }}"}]
        """,
    )
    sorting.project.write(
        "w.eval.yaml",
        "{workflow: w.yaml, inputs: {n: '{{ case.n }}'}, cases: [{n: 1}, {n: 3}], scores: {short: output | length < 3}}",
    )
    current = sorting.report()["variants"]["current"]
    assert (current["failed"], current["scores"]["short"]["mean"]) == (1, 0.5)


@pytest.mark.parametrize(
    "reply", ["Yes, pass!", {"reason": "", "verdict": "blocked"}, Say('{"verdict": "pass"', "length")]
)
def test_a_judge_that_cannot_be_read_scores_0(sorting, reply):
    is_confused = lambda asked: asked.json["model"] == "judge" and "dog" in asked.prompt  # noqa: E731
    sorting.model.answer = lambda asked: reply if is_confused(asked) else sorting.sort(asked)
    sorting.add(JUDGE)
    large = sorting.report()["variants"]["large"]
    assert (large["failed"], large["scores"]["polite"]["mean"], large["scores"]["polite"]["errors"]) == (0, 0, 3)
    assert large["scores"]["right"]["mean"] == 1


@pytest.mark.parametrize(
    ("addition", "arguments", "said"),
    [
        (
            "require: scores.right.mean >= 0.9",
            (),
            "✗ small: expected scores.right.mean >= 0.9, but scores.right.mean is 0.5",
        ),
        ("require: [cost_usd < 1]", (), "the price of a call is unknown"),
        ("  text: output.intent", (), "a score must be true, false or a number, not 'cat'"),
        ("  odd: case | attr('intent') == 'a'", (), "'intent' is a key, which `attr` does not read"),
        ("budget: {calls: 11}", (), "BUDGET_EXCEEDED"),
        ("", ("--replay",), "REPLAY_MISS"),
    ],
)
def test_an_eval_fails_on_a_requirement_or_if_it_could_not_measure(sorting, addition, arguments, said):
    sorting.add(addition)
    done = sorting.run(*arguments)
    assert done.code == 1
    assert said in done.out
    assert done.out.endswith("✗ w.eval failed: 6 cases\n")


def test_an_eval_in_which_everything_failed_does_not_pass(sorting):
    sorting.model.answer = lambda asked: sorting.refusal
    assert "no such luck" in sorting.report(code=1)["checks"][0]["problem"]


def test_the_workflows_budget_holds_for_each_run_of_it(sorting):
    sorting.project.append("w.yaml", "budget: {calls: 5}\n")
    sorting.report("--run-id", "r", code=1)
    assert len(sorting.model.requests) == 10
    sorting.add("budget: {calls: 12}")
    assert means(sorting.project.resume().json) == {"small": 0.5, "large": 1}
    assert len(sorting.model.requests) == 12


def test_a_killed_eval_resumes_and_its_report_can_be_had_again(sorting):
    project, model = sorting.project, sorting.model
    sorting.add("require: scores.right.mean > 0.6")
    model.answer = lambda asked: model.closing.wait() if len(model.requests) == 5 else sorting.sort(asked)
    running = project.spawn("eval", "w.eval.yaml", "--run-id", "r", "--no-cache", "--concurrency", "1", "--limit", "4")
    eventually(lambda: len(model.requests) == 5)
    running.signal(signal.SIGKILL)
    running.wait()
    assert project.ditto("show", "r", "--format", "markdown").code == 2
    resumed = project.ditto("resume", "r")
    assert (resumed.code, len(model.requests)) == (1, 9)
    assert "w.eval failed: 4 cases" in resumed.out
    assert "w.eval" in project.ditto("list").out
    for name in ("w.yaml", "w.eval.yaml", "cases.csv"):
        (project / name).unlink()
    assert project.ditto("show", "r").out == resumed.out
    assert means(project.show()["output"]) == {"small": 0.5, "large": 1}


def test_a_resume_takes_up_an_edited_score_and_label(sorting):
    sorting.report("--run-id", "r", "--no-cache")
    sorting.add("  cat: output.intent == 'cat'")
    sorting.project.edit("message 1,dog", "message 1,cat", "cases.csv")
    report = sorting.project.resume().json
    assert (means(report, "cat")["small"], means(report)["small"], len(sorting.model.requests)) == (1, 4 / 6, 12)


def test_a_recording_replays_the_same_report_with_no_model(sorting):
    sorting.model.answer = lambda asked: "?" if "message 2" in asked.prompt else sorting.sort(asked)
    sorting.add(JUDGE)
    recorded = sorting.report("--record")
    assert recorded["variants"]["small"]["failed"] == 1
    recording = sorting.project.read("w.eval.recording.yaml")
    assert sorting.project.ditto("validate", "w.eval.recording.yaml").code == 0
    replayed = sorting.report("--replay", "--state", "elsewhere")
    assert sorting.asked == {}
    assert (replayed["variants"], replayed["comparisons"]) == (recorded["variants"], recorded["comparisons"])
    sorting.report("--record", "--limit", "2")
    assert sorting.project.read("w.eval.recording.yaml") == recording


def test_answers_from_the_cache_are_recorded_too(sorting):
    first = sorting.report()
    sorting.report("--record")
    assert sorting.report("--replay", "--state", "elsewhere")["variants"] == first["variants"]


def test_run_eval(sorting, inside):
    result = ditto.run_eval("w.eval.yaml", limit=4, repeat=2)
    assert result.passed
    assert result.variants["small"]["scores"]["right"]["mean"] == 0.5
    assert result.comparisons[0]["better"] == ["c1", "c3"]
    assert result.as_json()["run_id"] == result.run.run_id
    assert result.as_markdown().startswith("### ✓ w.eval passed: 4 cases, 2 times each")
    sorting.edit("task: classify", "task: clasify")
    with pytest.raises(ditto.InvalidFile, match="did you mean 'classify'"):
        ditto.run_eval("w.eval.yaml")


def test_plan_counts_the_calls_that_an_eval_would_make(sorting):
    sorting.report("--limit", "2")
    planned = sorting.project.ditto("plan", "w.eval.yaml")
    assert planned.code == 0, planned.err
    assert "8 " in planned.out


def test_templates_and_tests_see_a_tasks_usage(project, model):
    workflow = """
        tasks:
          - {id: ask, for_each: [a, b], prompt: "{{ item }}"}
          - {id: never, when: false, value: 1}
          - {id: bill, value: "{{ [tasks.ask.usage.calls + tasks.ask.usage.cached_calls, tasks.ask.usage.output_tokens, tasks.never.usage.calls] }}"}
    """
    assert project.run(workflow, "--record").output == [2, 10, 0]
    project.write("w.test.yaml", "{workflow: w.yaml, cases: [{name: n, expect: tasks.ask.usage.cached_calls == 2}]}")
    assert project.ditto("test").code == 0
