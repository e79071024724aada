"""Seeded damage to good input. FUZZ_ROUNDS sets how much is tried; the default is quick."""

import copy
import os

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 150))
PIECES = [
    *"{}[]:,-#&*!|>'\"%@`?\\\n\t ",
    "{{",
    "}}",
    "{%",
    "<<: ",
    "---\n",
    "\0",
    "\ufeff",
    "é",
    "\u2028",
    "1e999",
    "null",
    "```",
    "<think>",
]
ODD_VALUES = [
    None,
    "",
    " ",
    0,
    -1,
    1.5,
    10**30,
    True,
    [],
    {},
    [None],
    [[]],
    [{}],
    {"a": None},
    "x",
    "{{ 1 }}",
    "{{",
    "a\0b",
    "1d",
    ["x", "x"],
]


def garbled(text, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", rng.choice(PIECES), text[at - 20 : at]]) + text[at + rng.choice([0, 1, 9]) :]
    return text


def holders_in(value):
    if isinstance(value, dict | list) and value:
        yield value
        for inner in value.values() if isinstance(value, dict) else value:
            yield from holders_in(inner)


def reshaped(data, rng, keys, donors):
    """Puts odd values, and parts of other documents, under its own keys and under new ones."""
    data = copy.deepcopy(data)
    for _ in range(rng.randint(1, 3)):
        holder = rng.choice(list(holders_in(data)) or [[None]])
        donor = rng.choice(donors)
        if isinstance(holder, list):
            holder[rng.randrange(len(holder))] = copy.deepcopy(rng.choice([donor, *ODD_VALUES]))
        elif rng.random() < 0.4:
            key = rng.choice(list(donor))
            holder[key] = copy.deepcopy(donor[key])
        else:
            holder[rng.choice(rng.choice([list(holder), keys]))] = copy.deepcopy(rng.choice(ODD_VALUES))
    return data
