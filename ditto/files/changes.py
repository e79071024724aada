"""A change to one file, as data: its fingerprint `before` and `after`, its `text` or `link`, and a `diff`."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ditto.data import Json, sha256
from ditto.errors import Code, Failure
from ditto.files import disk
from ditto.words import listing

_LONGEST_DIFF = 1_000_000  # bytes; comparing takes time out of proportion


def fingerprint(path: Path) -> str | None:
    """None if no file is there."""
    return _fingerprint(_content(path))


def fingerprint_of_file(digest: str, executable: bool) -> str:
    return digest + "+x" * executable


def between(name: str, before: str | None, original: Path, changed: Path | None) -> Json:
    now = _content(changed) if changed else {}
    if (after := _fingerprint(now)) == before:
        return None
    old = _content(original)
    return {"before": before, "after": after, **now, "diff": _diff(name, old if before else {}, now)}


def merged(earlier: Mapping[str, Json], later: Mapping[str, Json]) -> dict[str, Json]:
    return {name: change for name, change in sorted({**earlier, **later}.items()) if change}


def put(
    root: Path,
    changes: Mapping[str, Json],
    *,
    durably: bool,
    key: str = "",
    on_staging: Callable[[Path], None] = lambda path: None,
) -> None:
    """All is written aside first, so that a full disk changes nothing and the switch takes an instant."""
    staged: dict[str, Path] = {}
    try:
        for name, change in changes.items():
            if change["after"]:
                folder = next(each for each in (root / name).parents if each.is_dir() and not each.is_symlink())
                staged[name] = folder / _staged_name(key, name)
                on_staging(staged[name])
                _stage(staged[name], root / name, change, durably)
        for name in changes.keys() - staged.keys():
            (root / name).unlink(missing_ok=True)
        for name, aside in staged.items():
            path = root / name
            if path.is_dir() and not path.is_symlink() and not any(names for _, _, names in os.walk(path)):
                shutil.rmtree(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            aside.replace(path)
    finally:
        for aside in staged.values():
            aside.unlink(missing_ok=True)
    for folder in {(root / name).parent for name in changes} if durably else ():
        disk.sync_folder(folder)


def _staged_name(key: str, name: str) -> str:
    """A second try after a crash finds the same name, and another run has its own."""
    return f".ditto-{sha256(disk.encode(key + name))[:16]}.tmp"


def _remove_staged(root: Path, key: str, name: str) -> None:
    for folder in Path(name).parents:  # which of them existed at the last try is not known
        if os.path.lexists(aside := root / folder / _staged_name(key, name)):
            aside.unlink(missing_ok=True)


def _stage(aside: Path, path: Path, change: Json, durably: bool) -> None:
    if "link" in change:
        aside.symlink_to(change["link"])
        return
    with aside.open("xb") as file:
        file.write(disk.encode(change["text"]))
        file.flush()
        mode = (path if path.is_file() else aside).stat().st_mode & 0o777
        if change["executable"] != bool(mode & 0o100):
            mode = mode | (mode & 0o444) >> 2 if change["executable"] else mode & ~0o111
        aside.chmod(mode)
        if durably:
            os.fsync(file.fileno())


def apply(root: Path, changes: Mapping[str, Json], key: str, on_staging: Callable[[Path], None]) -> None:
    """All of them, or none if someone has edited one of the files.

    After a crash, calling it again with the same `key` finishes it. `on_staging` hears of each temporary file first.
    """
    for name, change in changes.items():
        _check(root, name, change, changes)
        with suppress(OSError):  # staging will report it
            _remove_staged(root, key, name)
    now = {name: fingerprint(root / name) for name in changes}
    edited = [name for name, change in changes.items() if now[name] not in (change["before"], change["after"])]
    if edited and all(now[name] != change["after"] or name in edited for name, change in changes.items()):
        raise _conflict(edited, "nothing was changed")
    remaining = {name: change for name, change in changes.items() if now[name] == change["before"]}
    try:
        put(root, remaining, durably=True, key=key, on_staging=on_staging)
    except OSError as error:
        raise Failure(Code.WRITE_FAILED, f"cannot apply the changes: {error}") from None
    if edited:
        raise _conflict(edited, "the other changes are in place")


def _check(root: Path, name: str, change: Json, all_changes: Mapping[str, Json]) -> None:
    path = root / name
    leads_out = "link" in change and not Path(os.path.realpath(path.parent / change["link"])).is_relative_to(root)
    through_link = any(
        each.is_symlink() and str(each.relative_to(root)) not in all_changes
        for each in path.parents
        if each.is_relative_to(root)
    )
    if leads_out or through_link:
        raise Failure(Code.WRITE_SCOPE_VIOLATION, f"{name} leads elsewhere by a link; nothing was changed")
    if "secrets" in change or _fingerprint(change) != change["after"]:
        secret = f"the secret {listing(change['secrets'])}" if "secrets" in change else "a secret"
        raise Failure(
            Code.WRITE_SCOPE_VIOLATION, f"{name} holds {secret}, which is never recorded; nothing was changed"
        )


def _conflict(names: list[str], consequence: str) -> Failure:
    return Failure(
        Code.WRITE_CONFLICT, f"{listing(names)} changed while the task was at work; {consequence}", final=True
    )


def _content(path: Path) -> dict[str, Json]:
    if path.is_symlink():
        return {"link": os.readlink(path)}
    if not path.is_file():
        return {}
    return {
        "text": path.read_bytes().decode("utf-8", "surrogateescape"),
        "executable": bool(path.stat().st_mode & 0o100),
    }


def _fingerprint(content: Json) -> str | None:
    if "link" in content:
        return f"link to {content['link']}"
    return (
        fingerprint_of_file(sha256(disk.encode(content["text"])), content["executable"]) if "text" in content else None
    )


def _diff(name: str, old: Json, new: Json) -> str:
    """As `git apply` takes it."""
    head = f"diff --git a/{name} b/{name}\n"
    if not old or not new:
        head += f"{'new' if new else 'deleted'} file mode {_mode(old or new)}\n"
    elif _mode(old) != _mode(new):
        head += f"old mode {_mode(old)}\nnew mode {_mode(new)}\n"
    texts = [each.get("text", each.get("link", "")) for each in (old, new)]
    if any("\0" in text or len(text) > _LONGEST_DIFF for text in texts):
        return f"{head}Binary files a/{name} and b/{name} differ\n"
    return head + "".join(
        _hunks(texts[0], texts[1], f"a/{name}" if old else "/dev/null", f"b/{name}" if new else "/dev/null")
    )


def _hunks(old: str, new: str, old_name: str, new_name: str) -> Iterator[str]:
    import difflib
    import io

    before, after = (io.StringIO(text, newline="\n").readlines() for text in (old, new))
    for line in difflib.unified_diff(before, after, old_name, new_name):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _mode(content: Json) -> str:
    return "120000" if "link" in content else "100755" if content["executable"] else "100644"
