"""The names of artifacts, which are the files in a run's folder."""

import posixpath

from ditto.data import digest, well_formed
from ditto.words import shorten

REPORT = "report.json"
RECEIPT = "delivery.json"
SUPERSEDED = "superseded"
UNWRITTEN = "written"  # the subfolder that gets the file when a `write` may not replace its target in the workdir
REPLACED = "replaced"  # the subfolder for copies of the files that `write` replaced, unless they were its own


def fault_in_name(name: str) -> str | None:
    """Why an artifact cannot have this name, or None if it can."""
    first = posixpath.normpath(name).split("/")[0]
    if first in ("", ".", "..") or "\0" in name or not name.strip():
        return f"an artifact's name must be a path inside the run's folder, not {shorten(name)!r}"
    if first.lower() in (REPORT, RECEIPT, SUPERSEDED):
        return f"ditto keeps its own {first} in the run's folder; give the artifact another name"
    return None


def stem_for(address: str) -> str:
    """A task's address as a file name, for what ditto publishes about the task, such as its plan."""
    stem = address.replace("%", "%25").replace("/", "%2F").replace("\0", "%00")
    return stem if len(well_formed(stem).encode()) < 200 else f"{stem[:40]}-{digest(address)}"
