import json
import random

import jsonschema
import pytest

from ditto.formats.json_schema import mismatches

FORMATS = {
    "date-time": ("2026-03-01T09:30:00+01:00", "next Tuesday"),
    "date": ("2024-02-29", "2026-02-29"),
    "time": ("09:30:00Z", "25:00:00Z"),
    "duration": ("P3DT4H", "3 days"),
    "email": ("ann@example.org", "write to ann@example.org"),
    "idn-email": ("änn@example.org", "@"),
    "hostname": ("a-1.example.org", "not a host"),
    "idn-hostname": ("bücher.example", "a..b"),
    "ipv4": ("192.0.2.1", "192.0.2.256"),
    "ipv6": ("2001:db8::1", "2001:db8:::1"),
    "uri": ("https://example.org/a?b#c", "example.org/a"),
    "uri-reference": ("../a", "a b"),
    "iri": ("https://example.org/é", "é"),
    "iri-reference": ("é", "\\é"),
    "uri-template": ("/users/{id}", "/users/{id"),
    "uuid": ("123e4567-e89b-12d3-a456-426614174000", "123e4567"),
    "json-pointer": ("/a/0", "a"),
    "relative-json-pointer": ("1/a", "/a"),
    "regex": (r"^\p{Letter}+$", "("),
}


def refused(project, cases):
    """The positions of the values that their schemas refuse."""
    tasks = [
        {"id": f"t{at}", "dependencies": [], "value": value, "schema": schema}
        for at, (schema, value) in enumerate(cases)
    ]
    project.run(json.dumps({"on_failure": "continue", "tasks": tasks}, ensure_ascii=False))
    errors = {event["task"]: event["error"]["code"] for event in project.events("task_finished") if "error" in event}
    return sorted(int(task[1:]) for task, code in errors.items() if code == "INVALID_OUTPUT")


def assert_tells_apart(project, cases):
    both = [(schema, value) for schema, good, bad in cases for value in (good, bad)]
    assert refused(project, both) == list(range(1, len(both), 2))


def test_every_format_is_checked(project):
    old_draft = {"$schema": "http://json-schema.org/draft-04/schema#", "type": "string", "format": "duration"}
    cases = [({"type": "string", "format": name}, *values) for name, values in FORMATS.items()]
    assert_tells_apart(project, [*cases, (old_draft, "P1D", "a day"), ({"format": "date"}, 7, "7")])


def test_a_reply_in_the_wrong_format_is_sent_back(project, model):
    model.script({"due": "next Tuesday"}, {"due": "2026-03-03T09:00:00Z"})
    done = project.run("tasks: [{id: a, prompt: when?, fields: {due: {type: string, format: date-time}}}]")
    assert done.output == {"due": "2026-03-03T09:00:00Z"}
    assert "due: 'next Tuesday' is not a 'date-time'" in model.requests[1].last


@pytest.mark.parametrize(
    ("workflow", "said"),
    [
        ("tasks: [{id: a, value: 1, fields: {x: {type: string, format: datetime}}}]", "did you mean 'date-time'"),
        ("inputs: {x: {type: string, format: url}}\ntasks: [{id: a, value: 1}]", "did you mean 'uri'"),
        ("tasks: [{id: a, value: 1, schema: {anyOf: [{items: {format: phone}}]}}]", "'phone' cannot be checked"),
        ("tasks: [{id: a, value: 1, schema: api.json}]", "'money' cannot be checked"),
        ("tasks: [{id: a, value: 1, schema: {pattern: '('}}]", "is not a 'regex'"),
        ("tasks: [{id: a, value: 1, schema: {patternProperties: {'(a{9999}){9999}': {}}}}]", "limit of 100,000"),
    ],
)
def test_what_cannot_be_checked_is_refused_at_load(project, workflow, said):
    project.write("api.json", {"$ref": "#/components/price", "components": {"price": {"format": "money"}}})
    done = project.run(workflow)
    assert done.code == 2
    assert said in done.err


def test_a_field_may_be_named_format_or_pattern(project):
    value = {"format": "pdf", "pattern": "("}
    schema = {"properties": {"format": {"type": "string"}, "pattern": {"type": "string"}}, "const": value}
    assert project.run(json.dumps({"tasks": [{"id": "a", "value": value, "schema": schema}]})).output == value


def test_patterns_mean_what_json_schema_says(project):
    patterns = [
        (r"^\p{Letter}+$", "Zoë", "Z0"),
        (r"^a$", "a", "a\n"),
        (r"^\d+$", "12", "١٢"),
        (r"^[\d$]+\$$", "1$$", "١$"),  # noqa: RUF001
        (r"^[^\D]\D$", "1٢", "٢٢"),
        (r"^[\w-.]+$", "a-b.c", "é"),
        (r"^[\s\S]\W\S$", "\né!", "aaa"),
        (r"\bb", "éb", "ab"),
        (r"^(?<x>a)\k<x>\u{e9}\cJ[^]$", "aaé\n\n", "abé\n\n"),
        (r"(?m)^a$", "a\nb", "ab"),
    ]
    letters = {"patternProperties": {r"^\p{Letter}+$": {"type": "integer"}}}
    tree = {"$schema": "https://json-schema.org/draft/2020-12/schema", "pattern": r"^\p{L}$", "items": {"$ref": "#"}}
    assert_tells_apart(
        project,
        [
            *(({"pattern": pattern}, good, bad) for pattern, good, bad in patterns),
            (letters, {"é": 1, "1": "x"}, {"é": "x"}),
            (letters | {"additionalProperties": False}, {"é": 1}, {"é1": 1}),
            ({"allOf": [letters], "unevaluatedProperties": False}, {"é": 1}, {"é1": 1}),
            (tree, [["é"]], [["1"]]),
        ],
    )


def test_our_keywords_say_what_jsonschemas_do():
    """Replies are stored under these messages."""
    rng = random.Random(1)

    def value(depth=2):
        kind = rng.randrange(3) if depth else 0
        if kind == 1:
            return [value(0) for _ in range(rng.randrange(3))]
        if kind == 2:
            return {key: value(depth - 1) for key in rng.sample(["a", "b", "ab", "c"], rng.randrange(4))}
        return rng.choice([1, 1.0, True, None, "a", "b"])

    def schema(depth=2):
        if not depth:
            return rng.choice([True, False, {"type": "string"}, {"required": ["a"]}, {"$ref": "#/$defs/b"}])
        rules = {
            **{
                name: {rng.choice("abc"): schema(depth - 1)}
                for name in ("properties", "patternProperties", "dependentSchemas")
            },
            **{
                name: schema(depth - 1)
                for name in ("additionalProperties", "unevaluatedProperties", "if", "then", "else")
            },
            **{name: [schema(depth - 1), schema(depth - 1)] for name in ("allOf", "anyOf", "oneOf")},
            "pattern": "^a",
            "uniqueItems": True,
        }
        return dict(rng.sample(list(rules.items()), 4))

    for _ in range(150):
        rule = schema() | {"$defs": {"b": {"properties": {"b": True}}}}
        for each in (value() for _ in range(10)):
            theirs = [error.message for error in jsonschema.Draft202012Validator(rule).iter_errors(each)]
            ours = mismatches(each, rule)
            assert len(ours) == min(len(theirs), 10), (rule, each)
            assert all(any(said.endswith(message[-100:]) for message in theirs) for said in ours), (rule, each)
