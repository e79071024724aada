"""While a run is replayed, equal large values and equal long texts become one object, as they were when it ran.

Otherwise a resume would hold a fan-out's text once for its items, and again for each result that quotes them.
"""

from collections.abc import Callable

from ditto.data import Json

_SHORTEST_TEXT = 100


class Sharing:
    def __init__(self) -> None:
        self._values: dict[str, Json] = {}  # by hash
        self._texts: dict[str, str] = {}
        self._is_open = True

    def __enter__(self) -> "Sharing":
        return self

    def __exit__(self, *_: object) -> None:
        self._values, self._texts, self._is_open = {}, {}, False

    def load(self, read: Callable[[str], Json], value_hash: str) -> Json:
        """Once the replay has ended, this only reads."""
        if not self._is_open:
            return read(value_hash)
        if value_hash not in self._values:
            self._values[value_hash] = self._shared(read(value_hash))
        return self._values[value_hash]

    def _shared(self, value: Json) -> Json:
        if isinstance(value, str):
            return self._texts.setdefault(value, value) if len(value) >= _SHORTEST_TEXT else value
        if isinstance(value, dict):
            return {key: self._shared(inner) for key, inner in value.items()}
        return list(map(self._shared, value)) if isinstance(value, list) else value
