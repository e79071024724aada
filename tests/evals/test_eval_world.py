"""What an eval does to the world, and --against."""

import signal

import pytest
from support.project import eventually
from support.servers import Say


def files_in(project):
    return {str(path.relative_to(project.folder)) for path in project.folder.rglob("*") if ".ditto" not in path.parts}


def per_case(project, tasks, score, more=""):
    project.write("w.yaml", f"inputs: {{n: integer}}\n{tasks}\n")
    cases = "cases: [{n: 1}, {n: 2}, {n: 3}]"
    project.write(
        "w.eval.yaml", f"workflow: w.yaml\ninputs: {{n: '{{{{ case.n }}}}'}}\n{cases}\nscores:\n  s: {score}\n{more}\n"
    )


def test_nothing_is_written_run_delivered_or_asked_of_a_person(sorting):
    sorting.project.edit("    fields:", "    approval: true\n    artifact: same.json\n    fields:")
    before = files_in(sorting.project)
    assert sorting.report()["variants"]["small"]["failed"] == 0
    assert files_in(sorting.project) == before


def test_a_command_or_request_is_refused_unless_it_is_stubbed(sorting, web):
    tasks = f"tasks: [{{id: get, http: {{url: '{web.url}', headers: {{a: '{{{{ secrets.UNSET }}}}'}}}}}}, {{id: act, run: [touch, acted]}}]"
    per_case(sorting.project, tasks, "output == 'done'")
    done = sorting.project.ditto("validate", "w.eval.yaml")
    assert (done.code, done.err.count("may have side effects")) == (2, 2)
    per_case(
        sorting.project,
        tasks.replace("id: get", "id: get, when: inputs.n > 0").replace("id: act", "id: act, when: inputs.n > 0"),
        "output == 'done'",
    )
    assert "NOT_SAFE" in sorting.report(code=1)["checks"][0]["problem"]
    sorting.add("stubs: {get: {output: 1}, act: {output: done}}")
    assert sorting.report()["variants"]["current"]["scores"]["s"]["mean"] == 1
    assert not web.requests
    assert not (sorting.project / "acted").exists()


CHANGING = """
tasks:
  - {id: note, value: "{{ read('log.txt') }}{{ inputs.n }}", write: log.txt}
  - {id: more, run: "echo -n + >> log.txt", safe: true}
  - {id: ask, prompt: "message {{ inputs.n }}"}
  - {id: seen, value: "{{ read('log.txt') }}", artifact: seen.txt}
  - {id: again, value: "{{ artifact('seen.txt') }}"}
"""


def test_each_case_that_changes_files_starts_from_the_same_ones(sorting):
    sorting.project.write("log.txt", "start")
    per_case(sorting.project, CHANGING, "output == read('log.txt') ~ case.n ~ '+'", "variants: {a: , b: }")
    report = sorting.report("--run-id", "r")
    assert [each["scores"]["s"]["mean"] for each in report["variants"].values()] == [1, 1]
    assert sorting.project.read("log.txt") == "start"
    assert not (sorting.project / ".ditto/runs/r/.workdir").exists()


@pytest.mark.parametrize("ending", ["kill", "failure"])
def test_a_resumed_case_has_the_files_that_it_had_changed(sorting, ending):
    project, model = sorting.project, sorting.model
    project.write("log.txt", "start")
    per_case(project, CHANGING, "output == 'start' ~ case.n ~ '+'")
    stuck = model.closing.wait if ending == "kill" else lambda: sorting.refusal
    model.answer = lambda asked: stuck() if len(model.requests) == 2 else "fine"
    running = project.spawn("eval", "w.eval.yaml", "--run-id", "r")
    if ending == "kill":
        eventually(lambda: len(model.requests) == 2)
        running.signal(signal.SIGKILL)
    running.wait()
    resumed = project.resume()
    assert resumed.json["variants"]["current"]["scores"]["s"]["mean"] == 1, resumed.err
    assert (len(model.requests), project.read("log.txt")) == (4, "start")


def test_an_agents_edits_are_checked_and_stay_in_the_copy(sorting):
    sorting.project.write("n.txt", "0")
    tasks = """
agents: {coder: {tools: [edit_file]}}
tasks:
  - {id: fix, agent: coder, prompt: "{{ inputs.n }}", write_scope: n.txt, safe: true, verify: [{run: [grep, -v, "0", n.txt]}]}
  - {id: seen, value: "{{ read('n.txt') | int }}"}
"""
    per_case(sorting.project, tasks, "output == case.n")

    def edit(asked):
        call = "edit_file", {"path": "n.txt", "old": "0", "new": asked.prompt[0]}
        return "done" if asked.messages[-1]["role"] == "tool" else Say(calls=[call])

    sorting.model.answer = edit
    assert sorting.report()["variants"]["current"]["scores"]["s"]["mean"] == 1
    assert sorting.project.read("n.txt") == "0"


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("w.yaml", "{{ item.text }}", "badly {{ item.text }}"),
        ("prompt.md", "well", "badly"),
        ("ditto.yaml", "lab/m", "lab/small"),
    ],
)
def test_against_fails_on_a_regression_wherever_it_was_made(committed, file, old, new):
    assert committed.report("--against", "main")["comparisons"][0]["difference"] == 0
    committed.project.edit(old, new, file)
    report = committed.report("--against", "main", code=1)
    assert len(committed.model.requests) == 20
    assert list(report["variants"]) == ["main", "current"]
    comparison = report["comparisons"][0]
    assert (comparison["baseline"], comparison["difference"], len(comparison["worse"])) == ("main", -0.5, 10)
    assert committed.project.read(file).count(new) == 1


def test_against_shares_the_replies_to_requests_that_have_not_changed(committed):
    committed.add("  polite: {agent: judge, prompt: Polite?}")
    committed.report("--against", "main")
    assert committed.asked == {"m": 20, "judge": 20}
    committed.report("--record")
    assert committed.report("--against", "main", "--replay")["passed"]
    committed.report("--against", "main", "--no-cache")
    assert committed.asked == {"m": 40, "judge": 40}
    committed.project.write("prompt.md", "Sort badly")
    recorded = committed.report("--against", "main", "--record", code=1)
    assert committed.asked == {"m": 20, "judge": 10}
    replayed = committed.report("--against", "main", "--replay", "--state", "elsewhere", code=1)
    assert replayed["comparisons"] == recorded["comparisons"]


def test_the_baseline_finds_a_new_cases_file_but_has_its_own_version_of_an_input(sorting):
    project = sorting.project
    project.write(
        "w.yaml",
        "inputs: {id: string, base: path}\ntasks: [{id: v, value: \"{{ read(inputs.base) | int + read('docs/' ~ inputs.id ~ '.txt') | int }}\"}]",
    )
    project.write("base.txt", "10")
    sorting.commit()
    project.write("base.txt", "20")
    project.write("docs/new.txt", "1")
    project.write(
        "w.eval.yaml",
        "{workflow: w.yaml, inputs: {id: '{{ case.id }}', base: base.txt}, cases: [{id: new}], scores: {s: output}}",
    )
    sorting.commit()
    assert [each["scores"]["s"]["mean"] for each in sorting.report("--against", "HEAD~1")["variants"].values()] == [
        11,
        21,
    ]


def test_a_ledger_is_merged_in_the_copy(sorting):
    sorting.project.write("rows.csv", "id,n\n0,0\n1,5\n")
    tasks = """tasks: [{id: add, value: [{id: "{{ inputs.n }}", n: 1}], write: {path: rows.csv, merge: id}}, {id: count, value: "{{ load('rows.csv') | map(attribute='n') | map('int') | sum }}"}]"""
    per_case(sorting.project, tasks, "output")
    assert sorting.report()["variants"]["current"]["scores"]["s"]["mean"] == (1 + 6 + 6) / 3  # one update, two new rows
    assert sorting.project.read("rows.csv") == "id,n\n0,0\n1,5\n"


def test_against_passes_a_loss_within_its_interval_and_a_fix(committed):
    committed.project.write("prompt.md", "Sort badly")
    assert committed.report("--against", "HEAD", "--limit", "4")["comparisons"][0]["worse"] == ["c1", "c3"]
    committed.commit()
    committed.project.write("prompt.md", "Sort well")
    committed.add("require: scores.right.mean == 1")
    assert committed.report("--against", "HEAD")["comparisons"][0]["low"] > 0


def test_against_widens_the_intervals_of_several_scores(committed):
    committed.project.write("prompt.md", "Sort badly")
    assert committed.report("--against", "main", "--limit", "8", code=1)["confidence"] == 0.95
    committed.add("  a: true or output\n  b: true or output\n  c: true or output")
    report = committed.report("--against", "main", "--limit", "8")
    assert report["confidence"] == 0.9875
    assert report["comparisons"][0]["high"] > 0


def test_the_baseline_has_that_commits_files_but_todays_cases(sorting):
    project = sorting.project
    project.write(
        "flows/w.yaml", "inputs: {doc: path}\ntasks: [{id: in, workflow: inner.yaml, with: {doc: '{{ inputs.doc }}'}}]"
    )
    project.write(
        "flows/inner.yaml",
        "inputs: {doc: path}\ntasks: [{id: v, value: \"{{ files('*.md') | length + read(inputs.doc) | int }}\"}]",
    )
    for name, text in {"flows/a.md": "a", "flows/b.md": "b", "evals/1.txt": "0"}.items():
        project.write(name, text)
    sorting.commit()
    (project / "flows/a.md").unlink()
    for name, text in {"flows/c.md": "c", "flows/d.md": "d", "evals/1.txt": "100", "evals/2.txt": "300"}.items():
        project.write(name, text)
    project.edit("length", "length * 10", "flows/inner.yaml")
    project.write(
        "evals/e.yaml",
        "{workflow: ../flows/w.yaml, inputs: {doc: '{{ case.doc }}'}, cases: [{doc: 1.txt}, {doc: 2.txt}], scores: {s: output}}",
    )
    sorting.commit()
    done = project.ditto("eval", "evals/e.yaml", "--against", "HEAD~1", "--json", "--run-id", "r")
    assert {name: each["scores"]["s"]["mean"] for name, each in done.json["variants"].items()} == {
        "HEAD~1": 202,
        "current": 230,
    }
    project.write("more.txt", "")
    sorting.commit()  # HEAD~1 is now another commit, but the run keeps its own
    assert project.resume("--from", "against").json["variants"]["HEAD~1"]["scores"]["s"]["mean"] == 202


def test_against_a_commit_that_lacks_the_workflow_or_is_unknown(committed):
    committed.project.write("new.yaml", committed.project.read("w.yaml"))
    committed.project.write("new.eval.yaml", committed.project.read("w.eval.yaml").replace("w.yaml", "new.yaml"))
    assert committed.project.ditto("eval", "new.eval.yaml", "--against", "main", "--json").json["notes"] == [
        "new.yaml did not exist at main, so there is nothing to compare it with."
    ]
    done = committed.run("--against", "nowhere")
    assert (done.code, done.err) == (2, "ditto: git does not know 'nowhere'; in a shallow clone, fetch it first\n")


def test_a_baseline_that_only_fails_is_no_pass(committed):
    committed.project.write("prompt.md", "Sort anew")
    committed.model.answer = lambda asked: committed.refusal if "well" in asked.prompt else committed.sort(asked)
    assert committed.report("--against", "main", code=1)["checks"][0]["name"] == "main answered a case"


def test_a_persons_correction_in_the_cache_is_not_scored_as_the_models(project, model):
    model.script("wrong")
    project.run("inputs: {q: {type: string, default: why}}\ntasks: [{id: a, prompt: '{{ inputs.q }}', approval: true}]")
    project.ditto("approve", "r", "a", "--output", project.write("mine.txt", "right"))
    assert project.resume("--cache").output == "right"
    scores = {"good": "output == 'right'"}
    project.write(
        "w.eval.yaml",
        {"workflow": "w.yaml", "cases": [{"q": "why"}], "inputs": {"q": "{{ case.q }}"}, "scores": scores},
    )
    assert project.ditto("eval", "w.eval.yaml").code == 0 and len(model.requests) == 2
