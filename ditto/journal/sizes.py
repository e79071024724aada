"""Which values are too large to stay in their events. Most runs have none, and never import what stores them."""

from collections.abc import Mapping
from itertools import chain

from ditto.data import Json

LARGE = 2048  # characters of JSON; a longer value is stored in chunks
# The most elements or characters in one slice of a stored value. Readers rely on the length of a list's slices.
SLICE_LENGTHS: dict[type, int] = {list: 256, str: 1 << 20}
# The fold keeps these fields but reads little of them. Each of their keys is stored apart, and can be loaded apart.
LAZY_FIELDS = ("rendered", "result")


def needs_slicing(value: Json) -> bool:
    return type(value) in SLICE_LENGTHS and len(value) > SLICE_LENGTHS[type(value)]


def has_value_to_slice(data: Mapping[str, Json]) -> bool:
    lazy = (data[field].values() for field in LAZY_FIELDS if field in data)
    return any(map(needs_slicing, chain(data.values(), *lazy)))
