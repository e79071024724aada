"""Brings a job's output so far from its worker to the runner. Nothing is sent unless somebody watches the task."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import get_args

from ditto.data import sha256
from ditto.effects.streams import OpenStreams, StreamName, showing
from ditto.masking.masker import Masker

_MOST_SENT = 8_000  # characters of each stream; kept small, since Temporal stores every answer


def job_id(payload: bytes) -> str:
    return sha256(payload)


class JobOutputs:
    """The worker's side: the output of the jobs in hand."""

    def __init__(self) -> None:
        self._jobs: dict[OpenStreams, tuple[bytes, Masker]] = {}

    @contextmanager
    def collecting(self, payload: bytes, masker: Masker) -> Iterator[None]:
        opened = OpenStreams()
        self._jobs[opened] = payload, masker
        try:
            with opened.of("job"):
                yield
        finally:
            del self._jobs[opened]

    def read(self, wanted: str) -> bytes:
        """The end of each stream of the job with this id, masked, as a JSON object."""
        texts: dict[StreamName, str] = {}
        for opened, (payload, masker) in self._jobs.items():
            for stream in opened.streams if job_id(payload) == wanted else ():
                with suppress(TypeError, AttributeError):  # a malformed reply, which fails its own call when it ends
                    whole = stream.text_so_far()
                    ellipsis = "…" if len(whole) > _MOST_SENT else ""
                    texts[stream.name] = ellipsis + masker.mask_tail(whole, _MOST_SENT)[-_MOST_SENT:]
        return json.dumps(texts).encode()


class RemoteOutput:
    """The runner's side: what a job's worker last sent."""

    def __init__(self) -> None:
        self.is_wanted = False  # somebody has looked since the worker was last asked
        self.texts: dict[StreamName, str] = {}

    @contextmanager
    def shown(self) -> Iterator[None]:
        with ExitStack() as stack:
            for name in get_args(StreamName):
                stack.enter_context(showing(name, partial(self._text_so_far, name)))
            yield

    def _text_so_far(self, name: StreamName) -> str:
        self.is_wanted = True
        return self.texts.get(name, "")
