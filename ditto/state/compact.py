"""A result that is kept as JSON text, in a third of the memory. A batch brings tens of thousands of them at once."""

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import cast

from ditto.data import Json
from ditto.effects.results import AnyResult

_to_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode
_parse = lru_cache(1)(json.loads)  # a result's fields are read one after another


class _CompactResult(Mapping[str, Json]):
    __slots__ = ("_text",)

    def __init__(self, text: str) -> None:
        self._text = text

    def __getitem__(self, key: str) -> Json:
        return _parse(self._text)[key]

    def __iter__(self) -> Iterator[str]:
        return iter(_parse(self._text))

    def __len__(self) -> int:
        return len(_parse(self._text))


def compact(result: AnyResult) -> AnyResult:
    """A result that is not a plain `dict` is left alone, since it loads its large values only when they are used."""
    return cast(AnyResult, _CompactResult(_to_json(result))) if type(result) is dict else result
