"""A working copy as the file tools see it. They run outside the sandbox, where its overlays are not mounted."""

import os
from dataclasses import field
from pathlib import Path

from ditto.errors import Code, Failure
from ditto.files.copies.folder import CopyFolder
from ditto.files.ignoring import folders_above
from ditto.files.workspace import Workspace
from ditto.frozen import frozen, replace
from ditto.workflow.write_scopes import covers


@frozen
class CopyWorkspace(Workspace):
    copy: CopyFolder = field(kw_only=True)

    @classmethod
    def of(cls, copy: CopyFolder, workspace: Workspace, folder: str) -> "CopyWorkspace":
        outside = (path for path in workspace.readable if not path.is_relative_to(workspace.root))
        readable = (*outside, *copy.ignored.shared.values(), *map(_resolved, copy.ignored.environments))
        seen_at = copy.original.path / copy.original.rules.workdir
        private, definitions, labelled = workspace.private, workspace.definitions, workspace.labelled
        return cls(copy.root, readable, private, seen_at, folder, definitions, labelled=labelled, copy=copy)

    def existing(self, name: str) -> Path:
        path = self.locate(name)
        if not (own := self._name_in_copy(path)):
            return super().existing(name)
        if own in self.copy.ignored.shared:
            return self.copy.ignored.shared[own]
        for layer in self._layers(own):
            if os.path.lexists(layer.root / layer.key_for(".")):
                return replace(layer, folder=".").existing(layer.folder)
        return super().existing(name)

    def glob(self, pattern: str) -> list[str]:
        found = set(super().glob(pattern))
        start = self.literal_start(pattern)
        if own := self._name_in_copy(self.base / start):
            rest = os.path.relpath(pattern, start)
            for layer in self._layers(own):
                if os.path.realpath(layer.base) == str(layer.base):
                    names = layer.glob(f"{rest}/**" if os.path.isdir(layer.base / rest) else rest)
                    found.update(os.path.normpath(f"{start}/{name}") for name in names)
        return sorted(found)

    def mirrored(self, path: Path) -> Path:
        """A link to one of the user's large files leads to that file."""
        return path if path in self.copy.ignored.shared.values() else super().mirrored(path)

    def ignored(self, paths: list[Path]) -> set[Path]:
        names = {own: path for path in paths if (own := self._name_in_copy(path))}
        outermost = self.copy.is_ignored(sorted({folder for name in names for folder in folders_above(name)}))
        found = {name for name in names if not outermost.isdisjoint(folders_above(name))}
        return {names[name] for name in found | self.copy.is_ignored([name for name in names if name not in found])}

    def hides(self, path: Path) -> bool:
        """The copy has no credentials, apart from those in its overlays."""
        own = self._name_in_copy(path)
        return covers(self.copy.original.hidden, own) if own else super().hides(path)

    def may_change(self, path: Path) -> bool:
        return self.copy.may_change(self._name_in_copy(path) or "")

    def _name_in_copy(self, path: Path) -> str | None:
        return str(path.relative_to(self.copy.top)) if path.is_relative_to(self.copy.top) else None

    def _layers(self, own: str) -> list[Workspace]:
        """The parts of the overlay that holds this name, with what commands wrote before what the user has."""
        for name, lower in self.copy.ignored.overlays.items():
            if covers([name], own):
                if covers(self.copy.ignored.masked, own):
                    raise Failure(Code.OUTSIDE_WORKDIR, f"{own} is off limits to tools")
                inner, upper = os.path.relpath(own, name), self.copy.overlay_folder(name) / "upper"
                return [Workspace(root, (), self.private, folder=inner) for root in (upper, _resolved(lower))]
        return []


def _resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))
