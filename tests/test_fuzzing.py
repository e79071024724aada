"""Nothing but a result or a clear error may come of damaged input."""

import random
from contextlib import suppress

import yaml
from support.mutations import ROUNDS, garbled, holders_in, reshaped
from support.project import EXAMPLES

import ditto
from ditto.agent.answers import extract, without_reasoning
from ditto.formats.json_schema import mismatches
from ditto.specs.validation import schema
from ditto.views.plan_formats import FORMATS

WORKFLOWS = sorted(path.read_text() for path in EXAMPLES.rglob("*.yaml") if "\ntasks:" in path.read_text())


def load_and_draw(path):
    with suppress(ditto.DittoError):
        plan = ditto.Team.from_file(path).plan()
        assert all(list(draw(plan)) for draw in FORMATS.values())


def test_the_loader_on_garbled_text(project, inside):
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        load_and_draw(project.write("w.yaml", garbled(rng.choice(WORKFLOWS), rng).encode()))


def test_the_loader_on_odd_shapes(project, inside):
    documents = [yaml.safe_load(text) for text in WORKFLOWS]
    documents += [
        {
            "tasks": [
                {
                    "id": "a",
                    "prompt": "x",
                    "best_of": {"count": 2, "pick": {"agent": "x"}},
                    "contract": {"agent": "x"},
                    "verify": [{"that": "1"}],
                }
            ],
            "agents": {"x": {"command": ["x"], "sandbox": {"env": {"A": "b"}}}},
        }
    ]
    documents += [
        {
            "tasks": [
                {"id": "a", "workflow": "inner.yaml", "with": {"n": 1}},
                {"id": "b", "http": {"url": "http://a/{{ 1 }}"}},
            ],
            "deliver": {"run": "x"},
            "prune": {"max_latency": 1},
            "tools": {"t": {"description": "", "run": "x"}},
        }
    ]
    project.write("inner.yaml", "inputs: {n: integer}\ntasks: []")
    definitions = schema("workflow")
    keys = [key for each in (definitions, *definitions["$defs"].values()) for key in each.get("properties", ())]
    donors = [holder for document in documents for holder in holders_in(document) if isinstance(holder, dict)]
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        load_and_draw(project.write("w.yaml", reshaped(rng.choice(documents), rng, keys, donors)))


def test_the_reply_parser():
    wanted = {"type": "object", "properties": {"a": {"type": "array"}}, "required": ["a"]}
    for seed in range(ROUNDS * 5):
        rng = random.Random(seed)
        text = garbled(
            rng.choice(
                [
                    '{"a": [1, "}", {"b": null}]}',
                    'Here:\n```json\n{"a": []}\n```',
                    '<think>{"a": 1}</think> so {"a": ["x"]}',
                ]
            ),
            rng,
        )
        answer, problems = extract(without_reasoning(text), lambda value: mismatches(value, wanted))
        assert problems or isinstance(answer["a"], list)
