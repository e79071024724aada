"""What a runner tells other processes while tasks work: that it is alive, and the output that someone watches."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import trio

from ditto.data import well_formed
from ditto.effects.streams import OpenStreams
from ditto.errors import first_of
from ditto.journal import live_output
from ditto.journal.live_output import LiveText
from ditto.journal.log import RunLog
from ditto.masking.masker import Masker
from ditto.state.events import ROOT, RunnerAlive

_REFRESH = 0.25  # seconds
_MOST_SHOWN = 64_000  # characters of each stream


@asynccontextmanager
async def giving_signs_of_life(log: RunLog, opened: OpenStreams, folder: Path, masker: Masker) -> AsyncIterator[None]:
    shutil.rmtree(folder, ignore_errors=True)  # a runner that was killed may have left some
    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(_beat, log)
            nursery.start_soon(_serve_watchers, opened, folder, masker)
            yield
            nursery.cancel_scope.cancel()
    except BaseExceptionGroup as group:
        raise first_of(group) from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


async def _beat(log: RunLog) -> None:
    """After a kill, the run's duration is short by at most a second or 1%, whichever is more."""
    while True:
        await trio.sleep(max(1, log.state.duration / 100))
        if log.state.working:
            log.emit(ROOT, RunnerAlive())


async def _serve_watchers(opened: OpenStreams, folder: Path, masker: Masker) -> None:
    written: dict[str, list[LiveText]] = {}
    while True:
        await trio.sleep(_REFRESH)
        watched = live_output.watched_names(folder) if opened.streams else set()
        now: dict[str, list[LiveText]] = {}
        for stream in opened.streams if watched else ():
            if (name := live_output.name_of(stream.address)) in watched:
                try:
                    whole = stream.text_so_far()
                except (TypeError, AttributeError):  # a malformed reply, which fails its own call when it ends
                    continue
                if text := well_formed(masker.mask_tail(whole, _MOST_SHOWN)):
                    entry = LiveText(stream=stream.name, text=text[-_MOST_SHOWN:], cut=len(whole) > _MOST_SHOWN)
                    now.setdefault(name, []).append(entry)
        for name in now.keys() | written.keys():
            if now.get(name) != written.get(name):
                live_output.write(folder, name, now.get(name, []))
        written = now
