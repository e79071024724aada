"""Names within a run's folder."""

import posixpath

from ditto.data import digest
from ditto.words import shorten

REPORT = "report.json"
RECEIPT = "delivery.json"
SUPERSEDED = "superseded"
LIMITED = "written"  # takes the place of `workdir` for a `write` that must not replace its target


def fault_in_name(name: str) -> str | None:
    first = posixpath.normpath(name).split("/")[0]
    if first in ("", ".", "..") or "\0" in name or not name.strip():
        return f"an artifact's name must be a path inside the run's folder, not {shorten(name)!r}"
    if first.lower() in (REPORT, RECEIPT, SUPERSEDED):
        return f"ditto keeps its own {first} in the run's folder; give the artifact another name"
    return None


def stem_for(address: str) -> str:
    """For the files that ditto publishes about a task, such as its plan."""
    stem = address.replace("%", "%25").replace("/", "%2F").replace("\0", "%00")
    return stem if len(stem.encode(errors="replace")) < 200 else f"{stem[:40]}-{digest(address)}"
