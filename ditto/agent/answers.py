"""Finds the answer in a model's reply."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from ditto.data import Json, digest, from_json

_REASONING = re.compile(r"\s*<(think|thinking|reasoning)>.*?(</\1>[ \t]*|\Z)", re.DOTALL)
_BLANK_LINES = re.compile(r"\A\s*\n")
_FENCE = re.compile(r"^[ \t]*```[\w-]*[ \t]*\r?$", re.MULTILINE)
_MARK = re.compile(r'\\.|["\n\[\]{}]')
_MOST_CANDIDATES = 50


def without_reasoning(text: str) -> str:
    """A reply as it is sent back in later turns. Their cache keys include this text, so do not tidy it further."""
    return text[match.end() :].lstrip() if (match := _REASONING.match(text)) else text


def answer_in(text: str) -> str:
    """A reply less any reasoning and blank lines before it. Its first line keeps its indentation."""
    return _BLANK_LINES.sub("", text[match.end() :] if (match := _REASONING.match(text)) else text)


def extract(text: str, check: Callable[[Json], list[str]]) -> tuple[Json, list[str]]:
    """Finds the JSON in a reply, whether bare, fenced or amid prose. Returns it and the problems that `check` finds."""
    problems: list[str] = []
    for pieces in _places_to_look(text):
        candidates = list(_parsed(pieces))
        faults = [check(each) for each in candidates]
        fitting = [each for each, fault in zip(candidates, faults, strict=True) if not fault]
        if any(digest(each) != digest(fitting[0]) for each in fitting[1:]):
            return None, ["it holds several different answers; give one"]
        if fitting:
            return fitting[-1], []
        if candidates:
            return None, faults[-1]
        problems = problems or [_why_not_json(text)]
    return None, problems


def _places_to_look(text: str) -> Iterator[list[str]]:
    yield [text]
    yield _FENCE.split(text)[1::2]
    yield list(_bracketed(text))


def _parsed(pieces: list[str]) -> Iterator[Json]:
    for piece in pieces[-_MOST_CANDIDATES:]:
        with suppress(ValueError):
            yield from_json(piece)


def _bracketed(text: str) -> Iterator[str]:
    """Each outermost {…} or […] in the text. Inner ones are skipped, or part of a broken answer could pass."""
    depth = start = 0
    in_string = False
    for match in _MARK.finditer(text):
        mark = match[0]
        if mark in '"\n':
            in_string = mark == '"' and depth > 0 and not in_string
        elif in_string:
            continue
        elif mark in "[{":
            start = start if depth else match.start()
            depth += 1
        elif mark in "]}" and depth:
            depth -= 1
            if not depth:
                yield text[start : match.end()]


def _why_not_json(text: str) -> str:
    try:
        from_json(max(_bracketed(text), key=len, default=text))
    except ValueError as error:
        return f"it is not valid JSON: {error}"
    return "it is not valid JSON"
