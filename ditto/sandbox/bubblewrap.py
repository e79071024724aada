"""The stronger wall: bubblewrap gives a command its own file system, processes, terminals and network."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ditto.files.copying import make_folder, make_way
from ditto.sandbox.policy import Place, Policy

_ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent")
# A shell is the first process, so that bubblewrap returns only when every process that the command started is gone.
_FIRST_PROCESS = ("--as-pid-1", "--", "/bin/sh", "-c", '"$@"; exit $?', "sh")
_UBUNTU_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_PROBE_TIMEOUT = 30  # seconds


class Support(NamedTuple):
    program: str = ""
    fault: str | None = None  # why bubblewrap cannot be used, and what to do about it
    has_overlays: bool = False


class _Mount(NamedTuple):
    options: tuple[str, ...]  # all but the last argument, which is where it goes
    place: Place | None = None
    is_folder: bool = True

    @property
    def is_link(self) -> bool:
        return self.options[0] == "--symlink"


_COVERS = {True: _Mount(("--tmpfs",)), False: _Mount(("--ro-bind", os.devnull), is_folder=False)}  # by is_folder


@cache
def probe() -> Support:
    """Starts bubblewrap, since neither its version nor the kernel's tells whether it is allowed to work."""
    if not (program := shutil.which("bwrap")):
        return Support(fault="bubblewrap is not installed (`sudo apt install bubblewrap`)")

    def fault_with(*options: str) -> str | None:
        basics = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
        command = [program, *_ISOLATION, *basics, *options, *_FIRST_PROCESS, "true"]
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_TIMEOUT)
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
        return (os.fsdecode(done.stderr).strip() or f"exit status {done.returncode}") if done.returncode else None

    with tempfile.TemporaryDirectory(prefix="ditto-") as folder:
        lower, upper, work = (str(make_folder(Path(folder), name)) for name in ("lower", "upper", "work"))
        if not fault_with("--overlay-src", lower, "--overlay", upper, work, lower):
            return Support(program, has_overlays=True)
    if not (fault := fault_with()):
        return Support(program)
    if _UBUNTU_SWITCH.exists() and _UBUNTU_SWITCH.read_text().strip() == "1":
        fault += f"; on Ubuntu, run `sudo sysctl kernel.{_UBUNTU_SWITCH.name}=0`"
    return Support(fault=f"bubblewrap does not start ({fault})")


def command_line(policy: Policy, argv: Sequence[str], folder: Path, status_fd: int) -> list[str]:
    """Bubblewrap writes an "exit-code" to `status_fd` only if it got as far as starting the command."""
    options = [*_ISOLATION, *(["--share-net"] if policy.network else [])]
    mounted: dict[Path, _Mount] = {}
    for at, mount in sorted(_mounts(policy).items(), key=lambda each: len(each[0].parts)):
        around = next((mounted[each] for each in at.parents if each in mounted), None)
        inside = around.place if around else None
        if not _is_needed(mount, inside):
            continue
        if inside and inside.at:
            _make_mount_point(inside.path, at.relative_to(inside.at), mount)
        if not (mount.is_link and inside):
            options += [*mount.options, str(at)]
            mounted[at] = mount
    options += ["--remount-ro", "/", "--chdir", str(folder), "--json-status-fd", str(status_fd)]
    return [probe().program, *options, *_FIRST_PROCESS, *argv]


def _mounts(policy: Policy) -> dict[Path, _Mount]:
    """By where each goes. Of two at one path, the later counts."""
    mounts: dict[Path, _Mount] = {}
    for path in policy.hidden:
        if os.path.exists(path):
            mounts[Path(os.path.realpath(path))] = _COVERS[path.is_dir()]
    for place in policy.places:
        if not os.path.exists(place.path):
            continue
        real = Path(os.path.realpath(place.path))
        if not place.at:
            mounts |= {link: _Mount(("--symlink", os.readlink(link))) for link in _links_in(place.path)}
        option = "--bind" if place.writable else "--ro-bind"
        mounts[place.at or real] = _Mount((option, str(real)), place, real.is_dir())
    for overlay in policy.overlays:
        changes = overlay.changes
        how = ("--overlay", str(changes / "upper"), str(changes / "work")) if changes else ("--tmp-overlay",)
        mounts[overlay.at] = _Mount(("--overlay-src", str(overlay.path), *how), Place(overlay.path))
        for path in policy.masked:
            if path.is_relative_to(overlay.at) and os.path.exists(own := overlay.path / path.relative_to(overlay.at)):
                mounts[path] = _COVERS[own.is_dir()]
    return mounts | {Path("/dev"): _Mount(("--dev",)), Path("/proc"): _Mount(("--proc",))}


def _is_needed(mount: _Mount, inside: Place | None) -> bool:
    """Among the user's own files, only a cover or a wider grant adds anything. Elsewhere there is nothing to cover."""
    if not inside or inside.at:
        return mount not in _COVERS.values()
    if mount.place and not mount.place.at:
        return mount.place.writable > inside.writable
    return not mount.is_link


def _make_mount_point(private: Path, name: Path, mount: _Mount) -> None:
    """Confined code can write in a private folder, and a link that it leaves could lead bubblewrap itself astray."""
    if mount.is_link:
        make_way(private, name).symlink_to(mount.options[1])
    elif mount.is_folder:
        make_folder(private, name)
    elif (file := make_folder(private, name.parent) / name.name).is_symlink() or not file.is_file():
        make_way(private, name).touch()


def _links_in(path: Path) -> Iterator[Path]:
    """Each symbolic link that is followed on the way to a path that exists."""
    for each in (*reversed(path.parents), path):
        if each.is_symlink():
            yield (link := Path(os.path.realpath(each.parent), each.name))
            yield from _links_in(link.parent / os.readlink(link))
