"""A mapping from a workflow file, and where each of its keys came from."""

from collections.abc import Mapping

from ditto.data import Json
from ditto.formats.yaml_reader import Where
from ditto.frozen import frozen, replace


@frozen
class Spec:
    data: Mapping[str, Json]
    where: Where = ()
    defaulted: frozenset[str] = frozenset()  # the keys that came from `defaults`
    planned: bool = False  # the task is in a `plan`, whose leader chooses its dependencies
    is_continued: bool = False  # another task names it under `continue`

    def __contains__(self, key: str) -> bool:
        return key in self.data

    def get(self, key: str, default: Json = None) -> Json:
        return self.data.get(key, default)

    def at(self, key: str) -> Where:
        """Where to report a problem with a key."""
        return ("defaults", key) if key in self.defaulted else (*self.where, key)

    def without(self, *keys: str) -> "Spec":
        return replace(self, data={key: value for key, value in self.data.items() if key not in keys})
