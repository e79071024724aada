"""Keeps secrets out of everything that is recorded, shown or sent to a model."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus

from ditto.core.data import File, Json, as_text
from ditto.core.settings import Settings

SHORTEST_SECRET = 6
SHORTEST_KEY = 12  # anything less is a placeholder, such as "ollama"
MASK = "***"


class Masker:
    def __init__(self) -> None:
        self._forms: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def add(self, secret: str) -> None:
        self._forms.update(form for form in _forms_of(secret) if len(form) >= SHORTEST_SECRET)
        self._pattern = None

    def add_within(self, value: Json) -> bool:
        """Each text in it is a secret. False if none is long enough to be one."""
        if isinstance(value, dict | list):
            return any([self.add_within(inner) for inner in (value.values() if isinstance(value, dict) else value)])  # noqa: C419
        if long_enough := len(as_text(value).strip()) >= SHORTEST_SECRET:
            self.add(as_text(value))
        return long_enough

    def mask(self, value: Json) -> Json:
        if not self._forms or isinstance(value, File):
            return value
        if isinstance(value, str):
            if not any(form in value for form in self._forms):  # many times quicker than the pattern
                return value
            self._pattern = self._pattern or re.compile("|".join(map(re.escape, sorted(self._forms, key=len)[::-1])))
            return self._pattern.sub(MASK, value)
        if isinstance(value, dict):
            return {self.mask(key): self.mask(inner) for key, inner in value.items()}
        return [self.mask(inner) for inner in value] if isinstance(value, list | tuple) else value


def secrets_in(settings: Settings, names: Iterable[str]) -> dict[str, str]:
    """Those of the named secrets, and of the providers' keys, that this machine has."""
    shortest = dict.fromkeys(settings.key_variables, SHORTEST_KEY) | dict.fromkeys(names, SHORTEST_SECRET)
    values = {name: settings.variables.get(name, "") for name in shortest}
    return {name: value for name, value in values.items() if len(value.strip()) >= shortest[name]}


def masker_of(secrets: Iterable[str]) -> Masker:
    masker = Masker()
    for secret in secrets:
        masker.add(secret)
    return masker


def fault_in_secret(name: str, value: str) -> str | None:
    if len(value.strip()) >= SHORTEST_SECRET:
        return None
    fault = f"is under {SHORTEST_SECRET} characters, too short to mask; use env.{name}"
    return f"the secret {name} {fault if value else 'is not set in the environment or in .env'}"


def _forms_of(secret: str) -> Iterator[str]:
    for text in {secret, secret.strip()}:
        raw = text.encode("utf-8", "surrogateescape")
        yield from (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1].replace("/", "\\/"))
        for encoded in (quote(raw), quote(raw, safe=""), quote(raw, safe="/:@"), quote_plus(raw)):
            yield from (encoded, re.sub(r"%..", lambda match: match[0].lower(), encoded))
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            yield encode(raw).decode()
            # Inside longer text, as in `user:secret`, the secret may start at any of three offsets.
            for offset in range(3):
                yield encode(b"\0" * offset + raw).decode()[(0, 2, 3)[offset] : (offset + len(raw)) * 4 // 3]
