"""A write scope is a list of files and folders, each relative to the run's workdir. "." is all of it."""

from collections.abc import Iterable


def covers(scope: Iterable[str], name: str) -> bool:
    return any(each in (".", "./") or f"{name}/".startswith(f"{each.rstrip('/')}/") for each in scope)


def overlap(one: Iterable[str], other: Iterable[str]) -> bool:
    return any(covers(one, name) for name in other) or any(covers(other, name) for name in one)


def is_settings_or_recording(path: str) -> bool:
    """Judged by name alone, since the next run may load such a file even if this run did not."""
    name = path.rpartition("/")[2].lower()
    return name == "ditto.yaml" or name.endswith(".recording.yaml")


def is_private(part: str) -> bool:
    """Whether a file or folder of this name is git's or ditto's own, which no tool may touch."""
    return part.lower() in (".git", ".ditto")
