"""Mistakes in an eval are reported before any call, and a label stays out of prompts."""

import pytest
from support.servers import calling


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        (
            "w.eval.yaml",
            "case.intent",
            "case.intnet",
            "w.eval.yaml:8:32: the cases have no column `intnet`; did you mean 'intent'?",
        ),
        ("w.eval.yaml", "output.intent", "output.intnet", "the output has no field `intnet`; did you mean 'intent'?"),
        ("cases.csv", "id,text", "id,body", "w.yaml:10:28: the cases have no column `text`"),
        ("w.eval.yaml", "cases.csv", "[{text: a, intent: b}, {text: c}]", "case 1 has no `intent`"),
        ("w.eval.yaml", "cases.csv", "[]", "`cases` must not be empty"),
        ("w.eval.yaml", "cases.csv", "nothing.csv", "nothing.csv"),
        ("w.eval.yaml", "cases.csv", "ditto.yaml", "ditto.yaml must be a table, or a list of mappings"),
        ("cases.csv", "c1,", "c0,", "the same `id`"),
        ("w.eval.yaml", "task: classify", "task: classify\nkey: '{{ case.intent }}'", "3 cases have the key"),
        (
            "w.eval.yaml",
            "task: classify",
            "task: clasify",
            "w.yaml has no top-level task 'clasify'; did you mean 'classify'?",
        ),
        ("w.eval.yaml", "task: classify", "task: notify", "no case would reach w.yaml"),
        ("w.eval.yaml", "task: classify", "", "no case would reach w.yaml"),
        ("w.eval.yaml", "task: classify", "inputs: {inbx: '{{ case.text }}'}", "w.yaml has no input 'inbx'"),
        ("w.eval.yaml", "task: classify", "inputs: {inbox: '{{ case.txt }}'}", "the cases have no column `txt`"),
        ("w.eval.yaml", "task: classify", "task: classify\nstubs: {fetc: {output: 1}}", "unknown task 'fetc'"),
        ("w.yaml", "Sort:", "{{ inputs.inbox }}", "w.yaml needs the input 'inbox'"),
        ("w.eval.yaml", "workflow: w.yaml", "workflow: gone.yaml", "gone.yaml"),
        ("w.eval.yaml", "workflow: w.yaml", "workflow: w.eval.yaml", "is an eval, not a workflow"),
        ("w.eval.yaml", "lab/large", "lav/large", "w.eval.yaml:6:18: unknown provider 'lav'"),
        ("w.eval.yaml", "{model: lab/large}", "{modle: lab/large}", "did you mean 'model'?"),
        (
            "w.eval.yaml",
            "scores:",
            "scores:\n  j: {agent: jugde, prompt: Good?}",
            "unknown agent 'jugde'; did you mean 'judge'?",
        ),
        ("w.eval.yaml", "scores:", "scores:\n  j: {agent: judge}", "prompt"),
        ("w.eval.yaml", "scores:", "scores:\n  j: tasks.nope.output", "unknown task 'nope'"),
        ("w.eval.yaml", "scores:", "scores:\n  j: output ==", "bad template"),
        (
            "w.eval.yaml",
            "scores:",
            "require: scores.rigth.mean > 0\nscores:",
            "scores has no `rigth`; did you mean 'right'?",
        ),
        (
            "w.eval.yaml",
            "scores:",
            "require: scores.right > 0\nscores:",
            "scores.right is not a number; name a part, such as `.mean`",
        ),
        ("w.eval.yaml", "scores:", "require: scores.right.mean\nscores:", "compare it with something"),
        ("w.eval.yaml", "scores:", "require: scores.right.mean >= .9\nscores:", "write 0.9"),
        ("w.eval.yaml", "scores:", "require: cost < 1\nscores:", "unknown name 'cost'"),
        ("w.eval.yaml", "scores:", "require: tasks.classify.output\nscores:", "no task's result"),
    ],
)
def test_a_mistake_is_reported_before_any_call(sorting, file, old, new, said):
    sorting.project.edit(old, new, file)
    for done in (sorting.run(), sorting.project.ditto("validate", "w.eval.yaml")):
        assert done.code == 2
        assert said in done.err
    assert not sorting.model.requests
    assert not (sorting.project / ".ditto").exists()


@pytest.mark.parametrize("content", ["", "\n\n", "id,text,intent\n"])
def test_an_empty_case_file(sorting, content):
    sorting.project.write("cases.csv", content)
    done = sorting.run()
    assert done.code == 2
    assert "cases.csv is empty" in done.err or "cases.csv has no cases" in done.err


def test_a_good_file_is_valid_and_has_a_schema(sorting):
    assert sorting.project.ditto("validate", "w.eval.yaml").code == 0
    assert sorting.project.ditto("schema", "eval").json["title"] == "Eval file"


def test_cases_as_a_spreadsheet_saves_them(sorting):
    sorting.project.write("cases.csv", "\ufeffid;text;intent\r\na;message 1;dog\r\n;;\r\nb;message 2;cat\r\n".encode())
    assert sorting.report()["comparisons"][0]["better"] == ["a"]


@pytest.fixture
def labelled(sorting):
    sorting.project.write("cases.csv", "id,text,intent\na,message 1,SECRET\n")
    sorting.add("  polite: {agent: judge, prompt: Is it polite?}")
    return sorting


def bodies(sorting):
    return [each.body.decode() for each in sorting.model.requests]


@pytest.mark.parametrize(
    "prompt", ["{{ item.text }}", "{{ item }}", "{% for k, v in item.items() %}{{ v }} {% endfor %}"]
)
def test_a_label_reaches_neither_the_task_nor_a_judge(labelled, prompt):
    labelled.project.edit("{{ item.text }}", prompt)
    labelled.report()
    assert labelled.asked == {"small": 1, "large": 1, "judge": 2}
    assert not any("SECRET" in body for body in bodies(labelled))


def test_a_prompt_that_mentions_a_label_gets_it(labelled):
    labelled.edit("Is it polite?", "'Is it {{ case.intent }}?'")
    labelled.report()
    assert sum("SECRET" in body for body in bodies(labelled)) == 2


def test_a_column_that_may_be_a_label_or_an_input_must_be_declared(labelled):
    labelled.project.edit("Sort: {{ item.text }}", "{{ item }}")
    labelled.project.edit("{{ item.id }}", "{{ index }}")
    labelled.edit("Is it polite?", "'Does it answer {{ case.text }}?'")
    assert "'classify' uses its whole item, so it would see text" in labelled.run().err
    labelled.add("item: '{{ case.text }}'")
    labelled.report()
    assert labelled.model.prompts[0].startswith("message 1\n")


@pytest.mark.parametrize("tools", ["[read_file, search_files]", "[read_file, search_files, write_file]"])
def test_an_agent_cannot_look_a_label_up(labelled, tools):
    labelled.project.edit("agents:\n", f"agents:\n  clerk: {{tools: {tools}}}\n")
    labelled.project.edit("fields: {intent: string}", "agent: clerk")
    labelled.project.write("notes.txt", "message of the day")
    labelled.project.write(
        "w.eval.yaml", "{workflow: w.yaml, task: classify, cases: cases.csv, scores: {s: case.intent in output}}"
    )
    labelled.model.answer = calling(("read_file", {"path": "cases.csv"}), ("search_files", {"text": "message"}))
    labelled.report()
    assert "message of the day" in bodies(labelled)[-1]
    assert not any("SECRET" in body for body in bodies(labelled))


@pytest.mark.parametrize(
    ("score", "label", "said"),
    [
        ("output.intent == case.intent", " ", "the label of case b is blank"),
        ("output.intent == case.intent", "Dog", 'case b is "Dog", but output.intent can only be "cat", "dog"'),
        ("output.intent | upper == case.intent", "DOG", 'case a is "cat", but'),
        ("output == case.intent", "dog", "output is a mapping; name one of its fields"),
        ("output.intent == case.intent | lower", "Dog", None),
        ("output.intent == case.intent | default('')", "", None),
    ],
)
def test_a_label_that_no_answer_could_equal(sorting, score, label, said):
    sorting.project.edit("intent: string", "intent: {enum: [cat, dog]}")
    sorting.project.write("cases.csv", f"id,text,intent\na,message 0,cat\nb,message 1,{label}\n")
    sorting.edit("output.intent == case.intent", score)
    done = sorting.project.ditto("validate", "w.eval.yaml")
    assert done.code == (2 if said else 0)
    assert not said or said in done.err


@pytest.mark.parametrize(
    "label", ["case.get('intent')", "case | attr('intent')", "[case] | map(attribute='intent') | first"]
)
def test_a_whole_item_is_refused_if_a_score_may_read_any_column(labelled, label):
    labelled.project.edit("{{ item.text }}", "{{ item }}")
    labelled.edit("case.intent", label)
    done = labelled.run()
    assert (done.code, bodies(labelled)) == (2, [])
    assert "uses its whole item, so it would see intent" in done.err


@pytest.mark.parametrize("how", ["inputs: {text: 'Row {{ case }}'}", "task: ask\nitem: 'Row {{ case }}'"])
def test_a_whole_case_in_an_input_or_item_has_no_label(labelled, how):
    task = "{id: ask, for_each: [1], prompt: '{{ inputs.text }} {{ item }}', fields: {intent: string}}"
    labelled.project.write("w.yaml", f"inputs: {{text: {{type: string, default: a}}}}\ntasks: [{task}]")
    labelled.project.write(
        "w.eval.yaml", f"workflow: w.yaml\ncases: cases.csv\n{how}\nscores: {{s: output | string == case.intent}}"
    )
    labelled.report()
    [body] = bodies(labelled)
    assert "message 1" in body
    assert "SECRET" not in body


@pytest.mark.parametrize(
    ("path", "code", "said"),
    [("inputs.inbox", 2, "would read every label"), ("'./cases.csv'", 1, "no task may read it")],
)
def test_a_workflow_cannot_load_the_cases(labelled, path, code, said):
    labelled.project.edit("run: [touch, fetched]", f'value: "{{{{ load({path}) }}}}"')
    labelled.project.edit("    fields:", "    dependencies: [fetch]\n    fields:")
    labelled.add("inputs: {inbox: cases.csv}")
    done = labelled.run()
    assert (done.code, bodies(labelled)) == (code, [])
    assert said in done.err


def test_a_workflow_cannot_attach_the_cases(labelled):
    labelled.project.edit("    fields:", "    attachments: cases.csv\n    fields:")
    assert "no task may read it" in labelled.run().err
    assert bodies(labelled) == []


def test_a_workflow_is_not_taken_for_an_eval(sorting):
    done = sorting.project.ditto("eval", "w.yaml")
    assert (done.code, "w.yaml is a workflow, not an eval" in done.err) == (2, True)
