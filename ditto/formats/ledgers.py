"""`write` with `merge`: adds rows to a file, and updates those with the same key. The rest of the file stays.

Rows are compared cell by cell, as text. A cell is ditto's if it is empty, or holds what ditto last put there.
Any other is a person's, and stays theirs even if the workflow comes to agree with it.
"""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from typing import NamedTuple, TypeAlias

from ditto.data import Json, as_text
from ditto.formats.ledger_files import LEDGER_TYPES, Ledger, refusal
from ditto.formats.respelling import is_same, respellings
from ditto.formats.workbooks import cell_text
from ditto.templates.deadline import check_deadline
from ditto.words import listing, shorten, suggest

_OWN_ERROR = re.compile(r"[A-Z]+(_[A-Z]+)+: |TIMEOUT: |REJECTED: |(skipped|blocked|cancelled)$")  # from `table`
_ROUNDED_NUMBER = re.compile(r"[0-9][.,][0-9]{2,}E\+[0-9]{2,3}")
_RESTORE_KEYS = "Put the keys back, and keep the table as .xlsx, where text stays text"

_Rows: TypeAlias = dict[str, dict[str, Json]]  # by key


class Clash(NamedTuple):
    """A person's cell, for which the workflow has a new value."""

    key: str
    column: str
    kept: str
    new: str


class Merged(NamedTuple):
    content: bytes
    clashes: list[Clash]
    has_lost_edits: bool  # with `overwrite`, a value was replaced that ditto had not put there


class _RowRecord(NamedTuple):
    """Cells by column."""

    given: dict[str, str]  # what the workflow last gave
    agreed: dict[str, str]  # a person's corrections that the workflow has since given too

    def is_own(self, column: str, there: str) -> bool:
        if not there:
            return True
        if column in self.agreed and is_same(self.agreed[column], there):
            return False
        if column in self.given:
            return is_same(self.given[column], there)
        return column == "error" and bool(_OWN_ERROR.match(there))


def fault_in_name(name: str) -> str | None:
    if PurePath(name).suffix.lower() in LEDGER_TYPES:
        return None
    return f"`merge` needs a file of rows, such as {listing(LEDGER_TYPES)}"


def opened(content: bytes | None, key: str, name: str) -> Ledger:
    if fault := fault_in_name(name):
        raise refusal(name, fault)
    return LEDGER_TYPES[PurePath(name).suffix.lower()](content if content and content.strip() else None, key, name)


def rows_in(content: bytes, key: str, name: str) -> list[dict[str, Json]]:
    """The rows that have a key, from any file that a merge accepts."""
    ledger = opened(content, key, name)
    return [ledger.row(position) for position in range(len(ledger)) if ledger.text(position, key).strip()]


class OpenLedger:
    """A file that takes one merge after another. After a Failure, it must be opened anew."""

    def __init__(self, content: bytes | None, key: str, name: str, record: str = "") -> None:
        """`record` is from the last merge."""
        self.content, self.key, self._name = content, key, name
        self._ledger = opened(content, key, name)
        self._own: dict[str, _RowRecord] = {}  # by key
        with suppress(ValueError, TypeError):  # the file was last written whole, without `merge`
            lines = map(json.loads, record.splitlines())
            self._own = {identity: _RowRecord(dict(given), dict(*agreed)) for identity, given, *agreed in lines}
        self._lines = {identity: self._line(identity) for identity in self._own}
        self._positions: dict[str, list[int]] = {}
        for position in range(len(self._ledger)):
            self._positions.setdefault(self._ledger.text(position, key).strip(), []).append(position)

    @property
    def record(self) -> str:
        """A line for each row, so that a recording's diff shows which rows changed."""
        return "".join(self._lines.values())

    def check_for_rounded_keys(self) -> None:
        """Finds damage that is plain even before the keys of the new rows are known."""
        for identity in filter(_ROUNDED_NUMBER.fullmatch, self._positions):
            cause = f"a spreadsheet has taken a key for a number, and saved it as {identity!r}"
            raise refusal(self._name, f"{cause}. {_RESTORE_KEYS}")

    def check_keys(self, identities: Collection[str]) -> None:
        """Raises Failure unless each key names one row of the file, or a new one."""
        for identity in sorted(identities):
            check_deadline()
            shown = f"{self.key} {shorten(identity, 60)!r}"
            if len(found := self._positions.get(identity, ())) > 1:
                raise refusal(self._name, f"{len(found)} of its rows have the {shown}; keep one")
            for other in () if found else sorted(respellings(identity)):
                if other in self._positions and other not in self._own and other not in identities:
                    cause = f"it lacks the {shown} but has {other!r}, which is how a spreadsheet saves that"
                    advice = f"{_RESTORE_KEYS}. If these are two keys, add a row with the new one by hand"
                    raise refusal(self._name, f"{cause}. {advice}")

    def merge(self, value: Json, *, overwrite: bool = False, as_read: "OpenLedger | None" = None) -> Merged:
        """If no cell changes, neither does the content. `as_read` is the earlier version that the rows came from."""
        rows, ledger = _by_key(value, self.key, self._name), self._ledger
        if as_read:
            rows = self._without_undoing(rows, as_read)
        self.check_keys(rows)
        clashes, is_changed, has_lost_edits = [], False, False
        for identity, row in rows.items():
            check_deadline()
            if is_new := identity not in self._positions:
                self._positions[identity] = [ledger.add_row()]
            [position] = self._positions[identity]
            if row.get("error") and not is_new and self._has_answer(position, row):
                continue  # a row of `table` that has no answer must not wipe out one that has
            own = self._own.setdefault(identity, _RowRecord({}, {}))
            for column, cell in row.items():
                there, new, earlier = ledger.text(position, column).strip(), text_of(cell), own.given.get(column)
                is_own = own.is_own(column, there)
                own.given[column] = new
                if is_own or overwrite:
                    own.agreed.pop(column, None)
                if not is_new and (there == new or (is_same(new, there) and (earlier == new or not is_own))):
                    if not (is_own or overwrite or earlier is None):
                        own.agreed[column] = new
                elif is_own or overwrite:
                    ledger.put(position, column, cell)
                    is_changed, has_lost_edits = True, has_lost_edits or not is_own
                elif new != earlier and (new or not row.get("error")):
                    clashes.append(Clash(identity, column, there, new))
            self._lines[identity] = self._line(identity)
        if is_changed or self.content is None:
            self.content = ledger.content()
        return Merged(self.content, clashes, has_lost_edits)

    def _without_undoing(self, rows: _Rows, as_read: "OpenLedger") -> _Rows:
        """Leaves out the rows that a person has deleted since, and cells that only repeat what they have changed."""
        kept = {}
        for identity, row in rows.items():
            if identity not in as_read._positions:
                kept[identity] = row
            elif identity in self._positions:
                kept[identity] = {
                    column: cell
                    for column, cell in row.items()
                    if not self._is_edited_since(as_read, identity, column, text_of(cell))
                }
        return kept

    def _is_edited_since(self, as_read: "OpenLedger", identity: str, column: str, new: str) -> bool:
        there = self._text(identity, column)
        if new == there or new != as_read._text(identity, column):
            return False
        return not (there and identity in self._own and self._own[identity].is_own(column, there))

    def _text(self, identity: str, column: str) -> str:
        return self._ledger.text(self._positions[identity][0], column).strip()

    def _has_answer(self, position: int, failed: dict[str, Json]) -> bool:
        """Whether the file's row is without an error, and has something where the failed row has nothing."""
        text = partial(self._ledger.text, position)
        return not text("error") and any(text(column).strip() for column, cell in failed.items() if cell is None)

    def _line(self, identity: str) -> str:
        given, agreed = self._own[identity]
        return json.dumps([identity, given, agreed] if agreed else [identity, given]) + "\n"


def _by_key(value: Json, key: str, name: str) -> _Rows:
    rows: _Rows = {}
    for number, row in enumerate(value if isinstance(value, list) else [value], start=1):
        if not isinstance(row, dict):
            raise refusal(name, f"expected mappings, but row {number} is {shorten(as_text(row), 60)!r}")
        columns = {column.casefold(): column for column in row}
        if len(columns) < len(row):
            raise refusal(name, f"two columns of row {number} differ only in letter case")
        if key.casefold() not in columns:
            raise refusal(name, f"row {number} has no `{key}`{suggest(key, row)}")
        if not (identity := text_of(row[columns[key.casefold()]])):
            raise refusal(name, f"row {number} has a blank `{key}`")
        if rows.setdefault(identity, row) != row:
            raise refusal(name, f"two different rows have the {key} {shorten(identity, 60)!r}")
    return rows


def text_of(value: Json) -> str:
    return cell_text(value).strip()
