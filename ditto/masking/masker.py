"""Keeps secrets out of everything that is recorded, shown or sent to a model."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping

from ditto.data import File, Json, as_text
from ditto.masking.credentials import (
    LONG,
    SHORTEST_SECRET,
    Part,
    credentials_within,
    holds_credential,
    is_ordinary,
    parts_of,
    parts_within,
)
from ditto.masking.encodings import forms_of, pieces_of
from ditto.masking.needles import Match, Needles
from ditto.workflow.settings import Settings

MASK = "***"
_MAX_IN_PIECES = 20_000  # characters of one secret, each of which takes about 1 kB; later parts are masked whole
_WRAP = re.compile(r"\n(?<=[A-Za-z0-9+/]{60}\n)")  # where `base64` breaks a line
_ELLIPSIS = "…"
_IDENTIFIER = re.compile(r"[A-Za-z_]{1,20}")


class Masker:
    """Hides each secret, its private parts and any 12 characters of those, in the usual encodings."""

    def __init__(self) -> None:
        self._needles = Needles()
        self._added: set[tuple[str, Part]] = set()
        self._truncations: dict[str, str] = {}  # a secret's start or end, as `shorten` leaves it → the secret's name

    def add(self, name: str, secret: str) -> None:
        self._add(name, parts_of(secret))

    def add_within(self, name: str, value: Json) -> bool:
        """Adds a value, or only the private parts of a mapping or list. Returns False if all are too short to mask."""
        parts = parts_within(value) if isinstance(value, dict | list) else list(parts_of(as_text(value)))
        self._add(name, parts)
        return any(len(part.text.strip()) >= SHORTEST_SECRET for part in parts)

    def mask(self, value: Json, found: set[str] | None = None) -> Json:
        """Returns the value with its secrets hidden, and adds their names to `found`."""
        if not self._added or isinstance(value, File):
            return value
        if isinstance(value, str):
            return value if len(value) < SHORTEST_SECRET else _hidden(value, self._matches(value), found)
        if isinstance(value, dict):
            return {
                self.mask_name(key, found) if isinstance(key, str) else key: self.mask(inner, found)
                for key, inner in value.items()
            }
        return [self.mask(inner, found) for inner in value] if isinstance(value, list | tuple) else value

    def mask_tail(self, text: str, most: int) -> str:
        """The end of a text that is still growing, masked. Leaves off what may turn out to be the start of a secret."""
        margin = 2 * self._needles.longest  # a secret that the window cuts in two lies within this, even if wrapped
        window = text[-(most + margin) :]
        start, end = margin if len(window) < len(text) else 0, len(window) - self._needles.unfinished(window)
        if _WRAP.search(window) and (held := self._needles.unfinished(_WRAP.sub("", window))):
            end = min(end, len(window) - held - held // 60 - 1)
        inside = (each for each in self._matches(window) if each.start < end and each.end > start)
        shifted = [Match(max(each.start - start, 0), each.end - start, each.label) for each in inside]
        return _hidden(window[start : max(start, end)], shifted, None)

    def mask_name(self, name: str, found: set[str] | None = None) -> str:
        """Masks a key or a file name. Leaves a secret that is a plain word, such as `content`, so that keys work."""
        if len(name) < SHORTEST_SECRET or not (matches := self._matches(name)):
            return name
        return _hidden(name, [match for match in matches if not _is_word(name[match.start : match.end])], found)

    def names_in(self, value: Json) -> set[str]:
        """The names of the secrets that `mask` would hide in the value."""
        found: set[str] = set()
        self.mask(value, found)
        return found

    def _add(self, name: str, parts: Iterable[Part]) -> None:
        needles: set[str] = set()
        room = _MAX_IN_PIECES
        for part in parts:
            if len(part.text.strip()) < SHORTEST_SECRET or (name, part) in self._added:
                continue
            self._added.add((name, part))
            needles.update(form for form in forms_of(part.text) if len(form) >= SHORTEST_SECRET)
            if part.in_pieces and room > 0:
                needles.update(pieces_of(part.text[:room], name))
                self._truncations |= dict.fromkeys(_truncations_of(part.text), name)
                room -= len(part.text)
        self._needles.add(needles, name)

    def _matches(self, text: str) -> list[Match]:
        matches = list(self._needles.find(text))
        if len(text) > 60 and _WRAP.search(text):
            matches += self._across_lines(text)
        if _ELLIPSIS in text:
            matches += self._beside_ellipses(text)
        return matches

    def _beside_ellipses(self, text: str) -> Iterator[Match]:
        for cut in re.finditer(_ELLIPSIS, text):
            for length in range(SHORTEST_SECRET, LONG):
                if name := self._truncations.get(text[max(cut.start() - length, 0) : cut.end()]):
                    yield Match(max(cut.start() - length, 0), cut.start(), name)
                if name := self._truncations.get(text[cut.start() : cut.end() + length]):
                    yield Match(cut.end(), cut.end() + length, name)

    def _across_lines(self, text: str) -> Iterator[Match]:
        breaks = [wrap.start() - index for index, wrap in enumerate(_WRAP.finditer(text))]  # in the unwrapped text
        for start, end, name in self._needles.find(_WRAP.sub("", text)):
            yield Match(start + bisect_right(breaks, start), end + bisect_right(breaks, end - 1), name)


def _hidden(text: str, matches: list[Match], found: set[str] | None) -> str:
    if not matches:
        return text
    if found is not None:
        found.update(name for _, _, name in matches)
    kept, position = [], 0
    for start, end, _ in sorted(matches):
        if start >= position:
            kept.append(text[position:start])
        position = max(position, end)
    return MASK.join((*kept, text[position:]))


def _truncations_of(text: str) -> Iterator[str]:
    for length in range(SHORTEST_SECRET, min(LONG, len(text))):
        yield from (each for each in (text[:length] + _ELLIPSIS, _ELLIPSIS + text[-length:]) if not is_ordinary(each))


def _is_word(text: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(text)) and is_ordinary(text)


class _PartlySecret(str):
    """A variable's value that holds a credential, such as a URL with a password.

    Only the credential is masked. The value stays whole, because a worker replaces it with its own variable's.
    """


def secrets_in(settings: Settings, names: Iterable[str]) -> dict[str, str]:
    """The variables to mask, by name: those in `names`, the providers' keys, and any that hold a credential."""
    inherited = [name for name, value in settings.variables.items() if holds_credential(name, value)]
    # A provider's key shorter than `LONG` is a placeholder, such as "ollama".
    shortest = dict.fromkeys((*inherited, *settings.key_variables), LONG) | dict.fromkeys(names, SHORTEST_SECRET)
    values = {name: settings.variables.get(name, "") for name in shortest}
    secrets = {name: value for name, value in values.items() if len(value.strip()) >= shortest[name]}
    for name, value in settings.variables.items():
        if name not in secrets and credentials_within(value):
            secrets[name] = _PartlySecret(value)
    return secrets


def masker_of(secrets: Mapping[str, str]) -> Masker:
    masker = Masker()
    for name, secret in secrets.items():
        for text in credentials_within(secret) if isinstance(secret, _PartlySecret) else [secret]:
            masker.add(name, text)
    return masker


def fault_in_secret(name: str, value: str) -> str | None:
    if len(value.strip()) >= SHORTEST_SECRET:
        return None
    fault = f"is under {SHORTEST_SECRET} characters, too short to mask; use env.{name}"
    return f"the secret {name} {fault if value else 'is not set in the environment or in .env'}"
