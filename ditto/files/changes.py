"""Finds the change to a file, and applies a set of changes all or nothing."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ditto.data import decode_exact, encode_exact, sha256
from ditto.effects.changes import Changes, ChangeUpdates, FileChange
from ditto.errors import Code, Failure
from ditto.files import diffs, disk
from ditto.words import listing

_LONGEST_DIFFED_TEXT = 20_000_000  # characters; a longer file is treated as binary


class _Content(NamedTuple):
    text: str  # of a symbolic link, its target
    mode: int = 0o644
    is_link: bool = False

    @property
    def executable(self) -> bool:
        return bool(self.mode & 0o100)

    @property
    def fingerprint(self) -> str:
        if self.is_link:
            return fingerprint_of_link(self.text)
        return fingerprint_of_file(sha256(encode_exact(self.text)), self.executable)

    @property
    def git_mode(self) -> str:
        if self.is_link:
            return "120000"
        return "100755" if self.executable else "100644"


def fingerprint(path: Path) -> str | None:
    """Identifies a file's content and mode, or a link's target. None if neither is there."""
    return _fingerprint(_read(path))


def fingerprint_of_file(digest: str, executable: bool) -> str:
    return f"{digest}+x" if executable else digest


def fingerprint_of_link(target: str) -> str:
    return f"link to {target}"


def between(name: str, before: str | None, original: Path | None, changed: Path | None) -> FileChange | None:
    """None if `changed` still has the fingerprint `before`, and the same mode. A deleted file has no `changed`."""
    old = _read(original) if original and before else None
    new = _read(changed) if changed else None
    has_new_mode = bool(new and not new.is_link and (not old or old.mode != new.mode))
    if (after := _fingerprint(new)) == before and not (has_new_mode and _fingerprint(old) == before):
        return None
    change = FileChange(before=before, after=after, diff="" if after == before else _diff(name, old, new))
    if after != before and _is_binary(old, new):
        change["blob"] = diffs.blob_id(old.text) if old else None
    if new and new.is_link:
        change["link"] = new.text
    elif new:
        change["text"], change["executable"] = new.text, new.executable
        if has_new_mode:
            change["mode"] = new.mode
    return change


def merged(earlier: ChangeUpdates, later: ChangeUpdates) -> dict[str, FileChange]:
    """Sorted by name, and without the changes that `later` takes back."""
    return {name: change for name, change in sorted({**earlier, **later}.items()) if change}


def put(
    root: Path,
    changes: Changes,
    *,
    durably: bool,
    key: str = "",
    on_staging: Callable[[Path], None] = lambda path: None,
) -> None:
    """Writes the changes unchecked. Every file is staged before any is renamed, so a full disk changes nothing."""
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
        for name, temporary in staged.items():
            path = root / name
            if path.is_dir() and not path.is_symlink() and not any(names for _, _, names in os.walk(path)):
                shutil.rmtree(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary.replace(path)
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)
    if durably:
        for folder in {(root / name).parent for name in changes}:
            disk.sync_folder(folder)


def _staged_name(key: str, name: str) -> str:
    """The same on a retry, so that what a crash left can be removed, but different for each run."""
    return f".ditto-{sha256(encode_exact(key + name))[:16]}.tmp"


def _remove_staged(root: Path, key: str, name: str) -> None:
    for folder in Path(name).parents:  # the last try used the deepest folder that existed then
        if os.path.lexists(temporary := root / folder / _staged_name(key, name)):
            temporary.unlink(missing_ok=True)


def _stage(temporary: Path, path: Path, change: FileChange, durably: bool) -> None:
    if "link" in change:
        temporary.symlink_to(change["link"])
        return
    with temporary.open("xb") as file:
        file.write(encode_exact(change["text"]))
        file.flush()
        mode = (path if path.is_file() else temporary).stat().st_mode & 0o777
        was_executable = bool(mode & 0o100)
        if "mode" in change:
            mode = change["mode"]
        elif change["executable"] and not was_executable:
            mode |= (mode & 0o444) >> 2  # whoever may read may execute
        elif was_executable and not change["executable"]:
            mode &= ~0o111
        temporary.chmod(mode)
        if durably:
            os.fsync(file.fileno())


def apply(root: Path, changes: Changes, key: str, on_staging: Callable[[Path], None]) -> None:
    """Applies all the changes, or none if someone has edited one of the files.

    After a crash, a second call with the same `key` applies the rest.
    `on_staging` is called with each temporary file's path before that file is created.
    """
    for name, change in changes.items():
        _check(root, name, change, changes)
        with suppress(OSError):  # `put` will meet the same error, and report it
            _remove_staged(root, key, name)
    now = {name: fingerprint(root / name) for name in changes}
    edited = [name for name, change in changes.items() if now[name] not in (change["before"], change["after"])]
    has_begun = any(now[name] == change["after"] != change["before"] for name, change in changes.items())
    if edited and not has_begun:
        raise _conflict(edited, "nothing was changed")
    remaining = {name: change for name, change in changes.items() if now[name] == change["before"]}
    try:
        put(root, remaining, durably=True, key=key, on_staging=on_staging)
    except OSError as error:
        raise Failure(Code.WRITE_FAILED, f"cannot apply the changes: {error}") from None
    if edited:
        raise _conflict(edited, "the other changes are in place")


def _check(root: Path, name: str, change: FileChange, all_changes: Changes) -> None:
    path = root / name
    leads_out = "link" in change and not Path(os.path.realpath(path.parent / change["link"])).is_relative_to(root)
    through_link = any(
        each.is_symlink() and str(each.relative_to(root)) not in all_changes
        for each in path.parents
        if each.is_relative_to(root)
    )
    if leads_out or through_link:
        raise Failure(Code.WRITE_SCOPE_VIOLATION, f"{name} leads elsewhere by a link; nothing was changed")
    if "secrets" in change or _fingerprint(_content_after(change)) != change["after"]:
        secret = f"the secret {listing(change['secrets'])}" if "secrets" in change else "a secret"
        raise Failure(
            Code.WRITE_SCOPE_VIOLATION, f"{name} holds {secret}, which is never recorded; nothing was changed"
        )


def _conflict(names: list[str], consequence: str) -> Failure:
    return Failure(
        Code.WRITE_CONFLICT, f"{listing(names)} changed while the task was at work; {consequence}", final=True
    )


def _read(path: Path) -> _Content | None:
    if path.is_symlink():
        return _Content(os.readlink(path), is_link=True)
    if not path.is_file():
        return None
    return _Content(decode_exact(path.read_bytes()), path.stat().st_mode & 0o777)


def _content_after(change: FileChange) -> _Content | None:
    if "link" in change:
        return _Content(change["link"], is_link=True)
    return _Content(change["text"], 0o755 if change["executable"] else 0o644) if "text" in change else None


def _fingerprint(content: _Content | None) -> str | None:
    return content.fingerprint if content else None


def _diff(name: str, old: _Content | None, new: _Content | None) -> str:
    """In the format that `git apply` takes."""
    head = f"diff --git a/{name} b/{name}\n"
    if new and not old:
        head += f"new file mode {new.git_mode}\n"
    elif old and not new:
        head += f"deleted file mode {old.git_mode}\n"
    elif old and new and old.git_mode != new.git_mode:
        head += f"old mode {old.git_mode}\nnew mode {new.git_mode}\n"
    if _is_binary(old, new):
        return f"{head}Binary files a/{name} and b/{name} differ\n"
    old_text, old_name = (old.text, f"a/{name}") if old else ("", "/dev/null")
    new_text, new_name = (new.text, f"b/{name}") if new else ("", "/dev/null")
    return head + diffs.hunks(old_text, new_text, old_name, new_name)


def _is_binary(*versions: _Content | None) -> bool:
    return any("\0" in each.text or len(each.text) > _LONGEST_DIFFED_TEXT for each in versions if each)
