"""Merges a person's edits of a written file with its new content."""

from functools import partial
from typing import NamedTuple

import trio

from ditto.data import sha256
from ditto.executors.contents import fault_in_text
from ditto.files import merging
from ditto.files.branch_merging import with_corrections
from ditto.files.conflicts import Sides, left_by_git
from ditto.formats import table_merging
from ditto.state.shapes import FileNote, Written
from ditto.templates.interruptible import interruptible


class Outcome(NamedTuple):
    content: bytes  # what the file is to hold
    note: FileNote | None = None
    base: Written | None = None  # what ditto had written, if a person has edited that


async def merged_with_edits(
    name: str, base: Written, old: bytes, new: bytes, sides: Sides | None, *, edits_win: bool
) -> Outcome | None:
    """None if the edits and the new content clash. `sides` is what ditto wrote on two branches that git has merged."""
    kept = Outcome(old, FileNote.KEPT, base)
    was = merging.lines_of(base["text"].encode()) if "text" in base else None
    edited, wanted = merging.lines_of(old), merging.lines_of(new)
    if edited is not None and edited == wanted:
        return Outcome(old)
    if sides and edited is not None and wanted is not None:
        tables = await interruptible(table_merging.as_tables, name, wanted, edited, wanted)
        if tables and list(tables.base.header) != list(tables.edited.header):  # lines cannot be merged across that
            return None
        merge = partial(with_corrections, wanted, edited, sides)
    elif left_by_git(old, new, was):
        return None
    elif was is None or edited is None or wanted is None:
        return kept if edits_win or base["sha256"] == sha256(new) else None
    elif was == wanted:
        return kept
    elif edited != was and (tables := await interruptible(table_merging.as_tables, name, was, edited, wanted)):
        merge = partial(table_merging.merge, tables)
    else:
        merge = partial(merging.merge, was, edited, wanted)
    merged = await trio.to_thread.run_sync(partial(merge, edits_win=edits_win))
    if merged == edited:
        return kept
    if merged is None or fault_in_text(merged, name):
        return kept if edits_win and not left_by_git(old, new, was) else None
    is_plain = merged == wanted if sides else edited == was
    return Outcome(merging.saved_like(merged, old), None if is_plain else FileNote.MERGED, base)
