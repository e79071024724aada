"""What a prompt is given without asking, and where that may go."""

import pytest

AGENTS = """
model: openai/big
agents:
  plain: {}
  spare: {fallback: [anthropic/x]}
  other: {model: anthropic/x}
  cli: {command: [cat]}
  cli2: {command: [tac]}
tasks:
"""
FIRST = "{id: a, prompt: go}"


def validate(project, *tasks):
    project.write("w.yaml", AGENTS + "".join(f"  - {task}\n" for task in tasks))
    return project.ditto("validate", "w.yaml")


def test_a_prompt_that_mentions_a_task_or_item_gets_only_that(project, model):
    model.answer = lambda asked: "SECRET" if asked.prompt.startswith(("name", "big")) else "ok"
    done = project.run("""
        tasks:
          - {id: names, for_each: [1, 2], prompt: "name {{ item }}"}
          - {id: count, prompt: "{{ tasks.names.output | length }} names"}
          - {id: v, value: extra}
          - {id: both, prompt: "{{ tasks.count.output }}", dependencies: [v]}
          - id: each
            for_each: [x]
            tasks:
              - {id: big, prompt: "big {{ item }}"}
              - {id: small, prompt: "small {{ item }}"}
              - {id: follower, prompt: go on}
    """)
    assert done.code == 0, done.err
    count, both, _, small, follower = model.prompts[2:]
    assert (count, small) == ("2 names", "small x")
    assert both == 'Result of the task "v":\nextra\n\nYour task:\nok'
    assert follower.count("Result of the task") == 2 and "SECRET" in follower


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        ("{id: a, for_each: [1], prompt: go}", "prompt: go", "the answer for every item"),
        (FIRST, "prompt: go, model: anthropic/x", "from openai could be sent to anthropic"),
        (FIRST, "prompt: go, agent: spare", "sent to anthropic"),
        (FIRST, "prompt: go, agent: cli", "sent to the command `cat`"),
        ("{id: a, prompt: go, agent: cli}", "prompt: go, agent: cli2", "sent to the command `tac`"),
        ("{id: a, prompt: go, agent: spare}", "prompt: go, agent: other", "sent to anthropic"),
        (FIRST, "prompt: go, verify: [{agent: other}]", "sent to anthropic"),
        (FIRST, "prompt: go, best_of: {count: 2, pick: {agent: other}}", "sent to anthropic"),
        (FIRST, "prompt: go, agent: other, repeat: {until: round > 1, max: 2}", "sent to anthropic"),
        ("{id: a, prompt: go, agent: other, best_of: {count: 2}}", "prompt: go", "sent to openai"),
        (FIRST, "plan: {agent: other, objective: go, agents: [plain]}", "sent to anthropic"),
        ("{id: a, plan: {agent: plain, objective: go, agents: [other]}}", "prompt: go", "sent to openai"),
        (FIRST, "prompt: go, agent: other, when: tasks.a.output == 'x'", "sent to anthropic"),
    ],
)
def test_answers_do_not_travel_unasked(project, first, second, said):
    between = "{id: v, value: 1}"
    done = validate(project, first, between, f"{{id: b, {second}}}")
    assert done.code == 2 and said in done.err and "`context: [a]`" in done.err
    for context in ("[a]", "[]"):
        assert validate(project, first, between, f"{{id: b, context: {context}, {second}}}").code == 0


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (FIRST, "prompt: go, model: openai/small"),
        ("{id: a, prompt: go, agent: spare}", "prompt: go, agent: spare"),
        ("{id: a, prompt: go, agent: spare}", "prompt: go"),
        ("{id: a, prompt: go, agent: cli}", "prompt: go, agent: cli"),
        ("{id: a, prompt: go, parallel: true}", "prompt: go, agent: other"),
        ("{id: a, for_each: [1], value: 1}", "prompt: go"),
        (FIRST, "prompt: go, agent: other, dependencies: [a]"),
    ],
)
def test_what_stays_with_its_provider_or_is_asked_for_loads(project, first, second):
    done = validate(project, first, f"{{id: b, {second}}}")
    assert done.code == 0, done.err


def test_a_nested_list_is_checked_with_the_models_that_will_be_used(project):
    assert (
        validate(project, f"{{id: n, for_each: [1], tasks: [{FIRST}, {{id: b, agent: other, prompt: go}}]}}").code == 2
    )
    assert project.ditto("plan", "w.yaml", "--model", "openai/x").code == 0


def test_plan_shows_the_context(project):
    project.write("inner.yaml", "tasks: [{id: p, prompt: p}, {id: q, prompt: q}]")
    validate(
        project,
        FIRST,
        "{id: v, value: 1}",
        "{id: b, prompt: go, repeat: {until: round > 1, max: 2}}",
        "{id: c, prompt: '{{ tasks.b.output }}'}",
        "{id: n, tasks: [{id: x, value: 1}, {id: y, prompt: go, context: all}]}",
        "{id: sub, workflow: inner.yaml}",
    )

    def plan(style):
        return project.ditto("plan", "w.yaml", "--format", style)

    assert plan("json").json["context"] == {"b": ["a"], "n.y": ["a", "v", "b", "c", "x"], "sub.q": ["p"]}
    assert "  n.y is given a, v, b, c, x\n" in plan("text").out
    assert "| b | a |" in plan("markdown").out
    assert "given a, v, b, c, x" in plan("mermaid").out and "given p" in plan("dot").out
    assert "← b, b" not in plan("text").out and plan("dot").out.count("t2 -> t3") == 1


def test_plan_shortens_the_contexts_of_a_long_sequence(project):
    validate(project, *(f"{{id: t{n}, prompt: go}}" for n in range(1001)))
    context = project.ditto("plan", "w.yaml", "--format", "json").json["context"]
    assert context["t100"] == [f"t{n}" for n in range(100)]
    assert context["t1000"] == ["the context of t999", "t999"]


PAGES = "{id: pages, for_each: [1, 2], prompt: 'page {{ item }}'}"


@pytest.mark.parametrize("first", [PAGES, "{id: pages, tasks: [{id: inner, for_each: [1, 2], run: date}]}"])
def test_a_fan_out_is_not_given_all_of_another_only_because_it_depends_on_it(project, first):
    second = "{id: b, for_each: [1, 2], prompt: 'check {{ item }}', dependencies: [a, pages]}"
    done = validate(project, FIRST, first, second)
    assert done.code == 2 and "every prompt of 'b' would be given the outputs of all the items of 'pages'" in done.err
    assert "`context: [a]` to leave them out, or `context: [a, pages]` to send them" in done.err


@pytest.mark.parametrize(
    ("keys", "sent"),
    [
        ("prompt: check, context: []", []),
        ("prompt: check, context: [pages]", ["page 1", "page 2"]),
        ("prompt: 'check {{ tasks.pages.output[0] }}'", ["page 1"]),
    ],
)
def test_a_fan_out_may_say_what_it_wants_of_another(project, model, keys, sent):
    model.answer = lambda asked: asked.prompt
    done = project.run(f"tasks: [{PAGES}, {{id: b, for_each: [1], dependencies: [pages], {keys}}}]")
    assert [each for each in ("page 1", "page 2") if each in done.output[0]] == sent
