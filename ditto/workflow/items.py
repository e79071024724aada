"""The keys of a fan-out's items, when the task has no `key`."""

from collections.abc import Sequence

from ditto.data import File, Json, as_text
from ditto.errors import Code, Failure
from ditto.words import shorten

_MAX_KEY_LENGTH = 64


def default_keys(items: list[Json], is_product: bool) -> list[str]:
    """Natural keys if every item has its own, else positions. Raises Failure if the items' ids cannot be trusted."""
    if is_product:
        names = list(items[0]) if items else []
        for name in names:
            # A product repeats each row as the same object, so removing repeats by identity gives the original list.
            _check_ids(list({id(item[name]): item[name] for item in items}.values()), f" of `{name}`")
    else:
        _check_ids(items, "")
    keys = [natural_key(item, is_product) for item in items]
    if all(keys) and len(set(keys)) == len(keys):
        return keys
    if not is_product and any(_has_id(item) and key.isdecimal() for item, key in zip(items, keys, strict=True)):
        # With numeric ids, a position could be mistaken for another item's id.
        raise _refusal(f"the `id` of item {keys.index('') + 1} is too long or odd to be its key")
    return [str(index) for index in range(len(items))]


def natural_key(item: Json, is_product: bool = False) -> str:
    """A file's path, a mapping's `id` or a short value itself. Empty if the item has none of these."""
    if is_product:
        parts = [natural_key(part) for part in item.values()]
        return ",".join(parts) if all(parts) else ""
    if isinstance(item, File):
        return str(item["path"])
    value = item.get("id") if isinstance(item, dict) else item
    if value is None or isinstance(value, dict | list):
        return ""
    text = as_text(value)
    return text if text.isprintable() and len(text) <= _MAX_KEY_LENGTH else ""


def narrowed(item: Json, columns: Sequence[str]) -> Json:
    """A row with only these columns, in any letter case. Any other item, or a row that lacks one, stays whole."""
    if type(item) is not dict or not columns:
        return item
    wanted = {column.casefold() for column in columns}
    found = {name: cell for name, cell in item.items() if name.casefold() in wanted}
    return found if len(found) == len(wanted) else item


def _has_id(item: Json) -> bool:
    return isinstance(item, dict) and "id" in item


def _check_ids(items: list[Json], of_list: str) -> None:
    if not any(map(_has_id, items)):
        return
    first_with: dict[str, int] = {}
    for position, item in enumerate(items):
        if not _has_id(item):
            raise _refusal(f"item {position + 1}{of_list} has no `id`, though others do: {_shown(item)}")
        if item["id"] is None or not (text := as_text(item["id"])).strip():
            raise _refusal(f"item {position + 1}{of_list} has a blank `id`: {_shown(item)}")
        if (first := first_with.setdefault(text, position)) != position:
            both = f"{_shown(items[first])} and {_shown(item)}"
            raise _refusal(f"two items{of_list} have the same `id`, {shorten(text, 80)!r}: {both}")


def _shown(item: Json) -> str:
    """A position alone is hard to find in a file, since the list may have been filtered."""
    return shorten(as_text(item), 100)


def _refusal(problem: str) -> Failure:
    advice = 'give each item its own, or name them with `key`, such as `key: "{{ index }}"`'
    return Failure(Code.TEMPLATE_ERROR, f"{problem}; {advice}")
