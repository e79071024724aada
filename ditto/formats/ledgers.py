"""`write` with `merge`: adds rows to a file, and replaces those with the same key. The rest of the file stays.

Rows are compared cell by cell, as text. A cell that differs from what ditto last put there is a person's edit.
"""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Literal, NamedTuple, TypeAlias

from ditto.data import Json, as_text
from ditto.errors import Code, Failure
from ditto.formats.ledger_files import LEDGER_TYPES, Ledger, refusal
from ditto.formats.workbooks import cell_text
from ditto.words import listing, shorten, suggest

Cells: TypeAlias = Mapping[str, Mapping[str, str]]  # by key, then by column
OnClash: TypeAlias = Literal["merge", "keep", "overwrite"]  # "merge" fails


class Merged(NamedTuple):
    content: bytes
    own: Cells  # what ditto has now put in each cell, which the next merge needs
    may_lose_edits: bool  # a value was replaced that ditto had not put there


def fault_in_name(name: str) -> str | None:
    if PurePath(name).suffix.lower() in LEDGER_TYPES:
        return None
    return f"`merge` needs a file of rows, such as {listing(LEDGER_TYPES)}"


def merge(old: bytes | None, value: Json, key: str, name: str, own: Cells, on_clash: OnClash = "merge") -> Merged:
    """`own` is from the last merge. If no cell changes, the content is `old` itself."""
    if fault := fault_in_name(name):
        raise refusal(name, fault)
    rows = _by_key(value, key, name)
    ledger = LEDGER_TYPES[PurePath(name).suffix.lower()](old if old and old.strip() else None, key, name)
    positions: dict[str, list[int]] = {}
    for position in range(len(ledger)):
        positions.setdefault(ledger.text(position, key).strip(), []).append(position)
    now_own, is_changed, may_lose_edits = dict(own), False, False
    for identity, row in rows.items():
        found, earlier = positions.get(identity, []), own.get(identity, {})
        if len(found) > 1:
            raise refusal(name, f"{len(found)} of its rows have the {key} {shorten(identity, 60)!r}; keep one")
        if not found:
            position, changes = ledger.add_row(), row
        elif row.get("error") and not ledger.text(found[0], "error"):
            continue  # a row of `table` that has no answer must not wipe out one that has
        else:
            position, changes = found[0], _changes(ledger, found[0], row, earlier, on_clash, identity)
        for column, cell in changes.items():
            may_lose_edits |= ledger.text(position, column).strip() not in ("", earlier.get(column))
            ledger.put(position, column, cell)
        is_changed |= bool(changes)
        now_own[identity] = {**earlier, **{column: _text(cell) for column, cell in row.items()}}
    return Merged(ledger.content() if is_changed or old is None else old, now_own, may_lose_edits)


def _by_key(value: Json, key: str, name: str) -> dict[str, dict[str, Json]]:
    rows: dict[str, dict[str, Json]] = {}
    for number, row in enumerate(value if isinstance(value, list) else [value], start=1):
        if not isinstance(row, dict):
            raise refusal(name, f"expected mappings, but row {number} is {shorten(as_text(row), 60)!r}")
        columns = {column.casefold(): column for column in row}
        if len(columns) < len(row):
            raise refusal(name, f"two columns of row {number} differ only in letter case")
        if key.casefold() not in columns:
            raise refusal(name, f"row {number} has no `{key}`{suggest(key, row)}")
        if not (identity := _text(row[columns[key.casefold()]])):
            raise refusal(name, f"row {number} has a blank `{key}`")
        if rows.setdefault(identity, row) != row:
            raise refusal(name, f"two different rows have the {key} {shorten(identity, 60)!r}")
    return rows


def _changes(
    ledger: Ledger, position: int, row: dict[str, Json], own: Mapping[str, str], on_clash: OnClash, identity: str
) -> dict[str, Json]:
    changes = {}
    for column, cell in row.items():
        there, new = ledger.text(position, column).strip(), _text(cell)
        if there == new:
            continue
        is_edited = own.get(column, there) != there
        if not is_edited or on_clash == "overwrite":
            changes[column] = cell
        elif new != own[column] and on_clash != "keep":
            values = f"was edited to {shorten(there, 60)!r}, and the new value is {shorten(new, 60)!r}"
            raise Failure(Code.WRITE_CONFLICT, f"the {column} of {shorten(identity, 60)!r} {values}", final=True)
    return changes


def _text(value: Json) -> str:
    return cell_text(value).strip()
