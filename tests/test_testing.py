"""`ditto test`."""

import pytest

import ditto

WORKFLOW = """
    inputs: {version: {type: string, default: "1"}}
    on_failure: continue
    deliver: {run: touch delivered}
    tasks:
      - {id: fetch, for_each: [a, b], http: {url: "http://127.0.0.1:9/{{ item }}", headers: {t: "{{ secrets.TOKEN }}"}}, fields: {n: integer}}
      - {id: notes, prompt: "Notes for {{ inputs.version }}", write: notes.txt, context: []}
      - {id: total, value: "{{ tasks.fetch.output | sum(attribute='n') }}"}
      - {id: deploy, run: touch deployed, approval: true}
    output: "{{ tasks.total.output }}"
"""
STUBS = "fetch: {output: {n: 2}}, notes: {output: Notes}, deploy: {output: ok}"


def run_case(project, keys, *arguments):
    project.write("flows/w.yaml", WORKFLOW)
    project.write("flows/w.test.yaml", f"workflow: w.yaml\ncases:\n  - {{name: the case, {keys}}}\n")
    return project.ditto("test", *arguments)


@pytest.mark.parametrize(
    "keys",
    [
        f"stubs: {{{STUBS}}}, expect: [output == 4, \"read('notes.txt') == 'Notes'\", tasks.deploy.exit_code == 0]",
        f"stubs: {{{STUBS}, 'fetch[b]': {{error: down}}}}, expect: [status == 'partial', output == 2]",
        "stubs: {fetch: {output: {n: 2}}, notes: {output: Notes}}, expect: status == 'blocked'",
    ],
)
def test_a_passing_case_touches_nothing(project, model, keys):
    done = run_case(project, keys)
    assert (done.code, done.out) == (0, "✓ flows/w.test.yaml: the case\n1 passed, 0 failed\n")
    assert sorted(path.name for path in project.folder.rglob("*")) == ["ditto.yaml", "flows", "w.test.yaml", "w.yaml"]


@pytest.mark.parametrize(
    ("keys", "code", "said"),
    [
        (f"stubs: {{{STUBS}}}, expect: output == 5", 1, "expected output == 5, but output is 4"),
        (f"stubs: {{{STUBS.replace('2', 'two')}}}", 1, "INVALID_OUTPUT"),
        (f"stubs: {{{STUBS}, 'fetch[z]': {{error: down}}}}", 1, "matches no item"),
        ("stubs: {notes: {output: Notes}}, expect: status == 'failed'", 1, "fetch[a]: NOT_SAFE"),
        ("stubs: {fetch: {output: {n: 2}}, notes: {output: Notes}}, approve: deploy", 1, "deploy: NOT_SAFE"),
        ("stubs: {fetch: {output: {n: 2}}, notes: {output: Notes}}", 1, "deploy awaits approval"),
        ("stubs: {fetch: {output: {n: 2}}}, expect: status != 'completed'", 1, "notes: REPLAY_MISS"),
        ("stubs: {ftech: {output: 1}}", 2, "w.test.yaml:3:30: unknown task 'ftech'; did you mean 'fetch'"),
        ("expect: tasks.totl.output", 2, "did you mean 'total'"),
        ("expects: output", 2, "did you mean 'expect'"),
        ("inputs: {verison: 1}", 2, "did you mean 'version'"),
    ],
)
def test_a_case_that_fails_says_why(project, model, keys, code, said):
    done = run_case(project, keys)
    assert (done.code, model.requests, (project / "flows/deployed").exists()) == (code, [], False)
    assert said in done.out + done.err


def test_cases_have_a_recording_of_their_own(project, model, inside):
    keys = "inputs: {version: 1.10}, stubs: {fetch: {output: {n: 2}}, deploy: {output: ok}}, expect: \"'1.10' in tasks.notes.output\""
    assert run_case(project, keys, "--record").code == 0
    assert [case.problems for case in ditto.run_tests(["flows/w.test.yaml"])] == [[]]
    assert (len(model.requests), "Notes for 1.10" in project.read("flows/w.test.recording.yaml")) == (1, True)
    assert project.ditto("validate", "flows/w.test.yaml", "flows/w.test.recording.yaml").code == 0


def test_finding_no_tests_is_an_error(project):
    assert project.ditto("test").code == project.ditto("test", "absent.test.yaml").code == 2
