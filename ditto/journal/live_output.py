"""Passes the output of tasks at work to other processes, through files beside the journal.

A reader touches a file to say that it watches a task. While that file is fresh, the runner keeps another up to date.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from ditto.data import digest
from ditto.effects.streams import StreamName
from ditto.journal.ownership import is_owned

_WATCH_LASTS = 5.0  # seconds


class LiveText(TypedDict):
    stream: StreamName
    text: str  # masked
    cut: bool  # its beginning is left out


def folder_of(state_folder: Path, run_id: str) -> Path:
    return state_folder / "locks" / ".live" / run_id


def name_of(address: str) -> str:
    return digest(address)


def read_live_output(state_folder: Path, run_id: str, address: str) -> list[LiveText]:
    """Also asks the runner for more, so a reader should call this again within a few seconds."""
    if not is_owned(state_folder, run_id):
        return []
    folder, name = folder_of(state_folder, run_id), name_of(address)
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        (folder / f"{name}.watched").touch()
        texts: list[LiveText] = json.loads((folder / f"{name}.json").read_bytes())
    except OSError:
        return []
    return texts


def watched_names(folder: Path) -> set[str]:
    names = set()
    with suppress(OSError):
        for path in folder.glob("*.watched"):
            if time.time() - path.stat().st_mtime < _WATCH_LASTS:
                names.add(path.stem)
            else:
                path.unlink()
    return names


def write(folder: Path, name: str, texts: list[LiveText]) -> None:
    """A failure is ignored, since the run does not depend on being watched."""
    path, draft = folder / f"{name}.json", folder / "draft"
    with suppress(OSError):
        if texts:
            draft.write_text(json.dumps(texts), "ascii")
            os.replace(draft, path)
        else:
            path.unlink()
