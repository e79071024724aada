"""Looks at the files that `write` has made, as they are now."""

import os

from ditto.data import sha256
from ditto.effects.results import Version
from ditto.errors import Failure
from ditto.executors.publishing import sha256_of, writing
from ditto.executors.writing.record import WrittenFiles
from ditto.files import merging
from ditto.files.workspace import Workspace
from ditto.frozen import frozen


@frozen
class OnDisk:
    workspace: Workspace
    record: WrittenFiles

    def read(self, name: str) -> bytes | None:
        path = self.workspace.root / name
        with writing(name):
            return path.read_bytes() if os.path.isfile(path) else None

    def read_if_in_the_workdir(self, name: str) -> bytes | None:
        """Reads only a file that `write` could have made. A recording can name any path."""
        try:
            path = self.workspace.locate(name, writing=True)
        except Failure:
            return None
        is_ours = path == self.workspace.root / name and not self.workspace.defines_the_run(name)
        return self.read(name) if is_ours else None

    def hash_of(self, name: str) -> Version:
        return sha256_of(self.workspace.root / name)

    def is_edited(self, name: str, content: bytes) -> bool:
        if self.record.is_unedited(name, on_disk := sha256(content)):
            return False
        base = self.record.base_of(name, on_disk)
        return not base or "text" not in base or merging.lines_of(base["text"].encode()) != merging.lines_of(content)
