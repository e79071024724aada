"""What one command is allowed, whichever wall enforces it."""

from pathlib import Path
from typing import NamedTuple

from ditto.frozen import frozen


class Place(NamedTuple):
    """A file or folder that the command may use."""

    path: Path
    writable: bool = False
    at: Path | None = None  # where bubblewrap shows it, if not at its own path


class Overlay(NamedTuple):
    """A folder of the user's that the command seems to write in. Only bubblewrap has these."""

    path: Path
    at: Path
    changes: Path | None  # a folder with `upper` and `work` in it, or None to forget the writes at exit


@frozen
class Policy:
    places: tuple[Place, ...]
    hidden: tuple[Path, ...] = ()  # even inside a place; but a place inside one of these is allowed
    overlays: tuple[Overlay, ...] = ()
    masked: tuple[Path, ...] = ()  # files and folders in the overlays, as the command would name them
    network: bool = True
    terminals: bool = True  # whether the user's terminals may be opened

    def place_of(self, path: Path) -> Place | None:
        """The innermost place that shows the user's own file at this path."""
        around = [place for place in self.places if not place.at and path.is_relative_to(place.path)]
        place = max(around, key=lambda each: len(each.path.parts), default=None)
        if place and any(path.is_relative_to(each) and each.is_relative_to(place.path) for each in self.hidden):
            return None
        return place
