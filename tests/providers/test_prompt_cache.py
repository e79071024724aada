"""Anthropic's prompt cache, against a stand-in that keeps one by Anthropic's rules."""

import json
import random

import pytest
from providers.caller import ANSWER, WEATHER, answered, user
from providers.fakes.anthropic import Anthropic
from providers.fakes.base import KEY, Turn

from ditto.providers.prompt_cache import sections

POLICY = "".join(f"Rule {number}: be fair, and be brief about it.\n\n" for number in range(500))


class Caching(Anthropic):
    """Counts characters as tokens. A request reads the longest start that is stored, and stores each that it marks."""

    def __init__(self):
        super().__init__()
        self.stored, self.bills = set(), []

    def respond(self, asked):
        body = asked.json
        system = body.get("system", [])
        blocks = [*body.get("tools", ()), *([{"type": "text", "text": system}] if isinstance(system, str) else system)]
        blocks += [block for message in body["messages"] for block in message["content"]]
        marks = [index + 1 for index, block in enumerate(blocks) if block.pop("cache_control", None)]
        starts = ["".join(map(json.dumps, blocks[:end])) for end in range(len(blocks) + 1)]
        reachable = [start for mark in marks for start in starts[max(mark - 20, 0) : mark + 1]]
        read = max((len(start) for start in reachable if start in self.stored), default=0)
        written = len(starts[marks[-1]]) - read if marks else 0
        assert len(marks) <= 4
        self.bills.append((read, written, len(starts[-1])))
        self.closing.wait(0.02)  # so that calls overlap, unless they wait for the first
        self.stored.update(starts[mark] for mark in marks)
        return super().respond(asked)

    @property
    def share_of_full_price(self):
        paid = sum(0.1 * read + 1.25 * written + whole - read - written for read, written, whole in self.bills)
        return paid / sum(whole for _, _, whole in self.bills)


@pytest.fixture
def claude(project, caller):
    with Caching() as fake:
        caller.add("anthropic", fake)
        project.env |= {"ANTHROPIC_BASE_URL": fake.url, "ANTHROPIC_API_KEY": KEY, "DITTO_MODEL": "anthropic/m"}
        yield fake
    assert fake.refusals == []


@pytest.mark.parametrize("where", ["prompt", "system"])
def test_items_that_share_a_long_start_write_it_once(project, claude, where):
    agent, prompt = ({}, POLICY + "Judge {{ item }}") if where == "prompt" else ({"background": POLICY}, "{{ item }}")
    task = {"id": "each", "agent": "a", "for_each": list(range(16)), "prompt": prompt}
    assert project.run({"agents": {"a": {"role": "Judge", **agent}}, "tasks": [task]}).code == 0
    assert sum(written > 0 for _, written, _ in claude.bills) == 1
    assert claude.share_of_full_price < 0.35
    assert where == "system" or "".join(text for _, text in claude.heard[0].said).startswith(POLICY)


def test_what_is_sent_only_once_costs_nothing_extra(caller, claude):
    claude.script(claude.error(529, "Busy", "overloaded_error"), Turn("ok"))
    caller.in_turn(*({"messages": [user(f"{number} {POLICY}")], "schema": ANSWER} for number in range(3)))
    assert (len(claude.bills), claude.share_of_full_price) == (4, 1)


def test_each_turn_with_tools_reads_the_one_before(caller, claude):
    claude.script(Turn(calls=[("weather", {})] * 15, thinks=True))
    messages = [user(POLICY)]
    for _ in range(3):
        messages += answered(caller.ask(messages, tools=[WEATHER]), *["rain"] * 15)
    assert [read for read, _, _ in claude.bills] == [0, *(whole for _, _, whole in claude.bills[:2])]
    assert "cache_control" not in json.dumps(messages)


def test_a_second_repair_reads_the_first(caller, claude):
    messages = [user(POLICY)]
    for _ in range(3):
        messages += [*answered(caller.ask(messages, schema=ANSWER)), user("Again.")]
    assert [(bool(read), bool(written)) for read, written, _ in claude.bills] == [(0, 0), (0, 1), (1, 1)]


def test_the_users_own_choice_stands(caller, claude):
    caller.ask([user(POLICY)], tools=[WEATHER], params={"cache_control": None})
    assert claude.share_of_full_price == 1


def test_a_server_that_has_no_cache_is_sent_no_marks(caller, claude):
    refusal = claude.error(400, "messages.0.content.0.cache_control: Extra inputs are not permitted")
    claude.answer = lambda asked: refusal if b"cache_control" in asked.body else Turn("ok")
    replies = caller.in_turn(*[{"messages": [user(POLICY)], "tools": [WEATHER]}] * 2)
    assert ([reply["text"] for reply in replies], len(claude.requests)) == (["ok", "ok"], 3)


def test_sections_lose_nothing_and_depend_only_on_what_comes_before():
    for seed in range(200):
        rng = random.Random(seed)
        text = "".join(rng.choices(["word ", "x" * 900, "\n", "\n\n", " " * 1200], [40, 2, 3, 0.3, 0.2], k=600)) + "."
        cut, longer = list(sections(text)), list(sections(f"{text}\n\nMore."))
        assert "".join(cut) == text and all(each.strip() for each in cut)
        assert longer[: len(cut) - 1] == cut[:-1]
