"""What `write` will not put in a file: a result with a gap, a model's fence, or text that does not parse."""

import pytest
from support.servers import Say

EACH = """{id: each, for_each: [a, b], prompt: "{{ item }}"}"""
USE = """value: "{{ tasks.each.output | join }}\""""


@pytest.fixture
def refusing(model):
    model.answer = lambda asked: Say("", "content_filter") if asked.prompt == "b" else asked.prompt


@pytest.mark.parametrize(
    "tasks",
    [
        f"{EACH}, {{id: z, {USE}, write: out}}",
        f"{EACH}, {{id: z, value: '{{{{ tasks.each.rows }}}}', write: out}}",
        f"{EACH}, {{id: y, {USE}}}, {{id: z, value: '{{{{ tasks.y.output }}}}', write: out}}",
        f"{EACH}, {{id: z, prompt: sum up, context: each, write: out}}",
        f"{EACH}, {{id: y, for_each: '{{{{ tasks.each.output }}}}', value: 1}}, {{id: z, value: '{{{{ tasks.y.output }}}}', write: out}}",
        f"{{id: z, tasks: [{EACH}], write: out}}",
        f"{{id: z, tasks: [{EACH}], output: '{{{{ tasks.each.joined }}}}', write: out}}",
        f"{{id: y, for_each: [1], tasks: [{EACH}]}}, {{id: z, value: '{{{{ tasks.y.output }}}}', write: out}}",
        f"{EACH}, {{id: z, workflow: inner.yaml, with: {{all: '{{{{ tasks.each.output | join }}}}'}}}}",
        "{id: z, tasks: [{id: x, prompt: a}, {id: y, prompt: b, context: [], dependencies: []}], output: '{{ [tasks.x.output, tasks.y.output] }}', write: out}",
    ],
)
def test_no_file_gets_a_gap(project, model, refusing, tasks):
    project.write("inner.yaml", "inputs: {all: string}\ntasks: [{id: save, value: '{{ inputs.all }}', write: out}]")
    project.write("out", "complete")
    done = project.run(f"on_failure: continue\ntasks: [{tasks}]")
    assert (done.code, done.json["files"], project.read("out")) == (3, {"out": "withheld"}, "complete")
    assert (project / ".ditto/runs/r/written/out").exists() and "Did not write out" in done.err
    model.answer = lambda asked: asked.prompt
    done = project.resume()
    assert (done.code, done.json["files"]) == (0, {"out": "replaced"})


@pytest.mark.parametrize(
    "tasks",
    [
        f"{EACH.replace('prompt', 'min_success: 1, prompt')}, {{id: z, {USE}, write: out}}",
        f"{EACH.replace('prompt', 'optional: true, prompt')}, {{id: z, {USE}, write: out}}",
        f"{EACH}, {{id: z, {USE}, join: settled, write: out}}",
        f"{EACH}, {{id: z, value: '{{{{ tasks.each.results }}}}', write: out}}",
        f"{EACH}, {{id: z, value: '{{{{ tasks.each.table }}}}', write: out}}",
        f"{{id: z, tasks: [{EACH}], output: '{{{{ tasks.each.failures }}}}', write: out}}",
        f"{EACH}, {{id: z, value: unrelated, write: out}}",
        f"{EACH}, {{id: z, for_each: '{{{{ tasks.each.output }}}}', value: 1, write: '{{{{ \"out\" }}}}'}}",
    ],
)
def test_a_gap_that_is_accepted_or_shown_is_written(project, refusing, tasks):
    done = project.run(f"on_failure: continue\ntasks: [{tasks}]")
    assert (done.json["files"], (project / "out").exists()) == ({}, True)


def test_a_spent_budget_is_a_gap_and_a_rejection_is_not(project, run):
    project.write(
        "w.yaml", f"on_failure: continue\nbudget: {{calls: 1}}\ntasks: [{EACH}, {{id: z, {USE}, write: out}}]"
    )
    assert (run().json["files"], (project / "out").exists()) == ({"out": "withheld"}, False)
    project.run(f"tasks: [{EACH.replace('prompt', 'approval: true, prompt')}, {{id: z, {USE}, write: out}}]")
    project.ditto("approve", "r", "each[a]")
    project.ditto("reject", "r", "each[b]")
    assert (project.resume().json["files"], project.read("out")) == ({}, "re: a")


NESTED = "# Title\n\n```sh\nls\n```\n"
TWO_BLOCKS = "```py\na\n```\n\nand\n\n```py\nb\n```"


@pytest.mark.parametrize(
    ("name", "reply", "saved"),
    [
        ("a.json", '```json\n{"a": 1}\n```\n', '{"a": 1}\n'),
        ("a.py", "```\nx = 1\n```", "x = 1\n"),
        ("a.py", "```python\r\nx = 1\r\n```\r\n", "x = 1\r\n"),
        ("a.MD", f"```markdown\n{NESTED}```", NESTED),
        ("a.md", f"````md\n{NESTED}````", NESTED),
        ("a.md", "```sh\nls\n```", None),
        ("a.md", "```md\na\n```\n\nand\n\n```sh\nb\n```", None),
        ("a.txt", TWO_BLOCKS, None),
        ("a.txt", "```\na\n```\nand\n```\nb\n```", None),
        ("a.yaml", "a: !Ref b\n---\nc: 1\n", None),
    ],
)
def test_a_fence_around_the_whole_reply_is_dropped(project, model, name, reply, saved):
    model.answer = lambda asked: reply
    project.run(f"tasks: [{{id: a, prompt: go, write: {name}, repeat: {{until: true, max: 1}}}}]")
    assert (project / name).read_bytes().decode() == (saved or reply)
    (project / name).unlink()
    assert (project.resume().code, (project / name).read_bytes().decode()) == (0, saved or reply)


def test_a_fence_that_no_model_wrote_stays(project):
    project.run('tasks: [{id: a, value: "```\\nx\\n```", write: a.txt}]')
    assert project.read("a.txt") == "```\nx\n```"


@pytest.mark.parametrize(("name", "bad"), [("a.json", 'Here: {"a": 1}'), ("a.yml", "a: [1")])
def test_text_that_does_not_parse_is_neither_written_nor_cached(project, model, run, name, bad):
    model.script(bad, "[1]")
    done = project.run(f"tasks: [{{id: a, prompt: go, write: {name}, cache: true}}]")
    assert (done.failures, (project / name).exists()) == ({"a": "INVALID_OUTPUT"}, False) and "line 1" in done.err
    assert (run().calls, project.read(name)) == (1, "[1]")
