"""Helpers for wording messages: counts, lists, durations, shortened text and suggestions."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Collection[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(islice(names, most)) + more


def either(choices: Sequence[str]) -> str:
    return " or ".join(filter(None, (", ".join(choices[:-1]), choices[-1])))


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f}s"
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes}m{seconds:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def shorten(text: str, most: int = 200) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def tail(text: str, most: int) -> str:
    return text if len(text) <= most else "…" + text[1 - most :]


def nearest(word: str, choices: Iterable[str]) -> str | None:
    import difflib

    by_folded = {choice.casefold(): choice for choice in islice(choices, 2000)}
    matches = difflib.get_close_matches(word[:100].casefold(), by_folded, n=1, cutoff=0.65)
    return by_folded[matches[0]] if matches else None


def suggest(word: str, choices: Collection[str]) -> str:
    """The end of a sentence that has just called `word` unknown."""
    if match := nearest(word, choices):
        return f"; did you mean '{match}'?"
    return f"; choose from {listing(choices)}" if choices else ""


def needs_extra(subject: str, extra: str) -> str:
    """ditto is not on PyPI, so the advice names both of the places that it can be installed from."""
    return (
        f"{subject} needs the `{extra}` extra; use `pip install` or `pipx install --force` "
        f"with '.[{extra}]' in a clone of ditto, or with 'ditto-workflows[{extra}] @ git+URL'"
    )


def is_false_text(text: str) -> bool:
    """Commands, models and variables answer in text, so in a condition these texts are false."""
    return text.strip().lower() in ("", "false", "no", "off", "0")
