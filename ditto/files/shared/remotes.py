"""Talks to another repository. Nothing is checked out, so no hook, filter or submodule runs."""

import re
import subprocess
import tempfile
from pathlib import Path

from ditto.effects.origins import Revision
from ditto.errors import DittoError
from ditto.files.git import git, run_git
from ditto.files.shared.objects import check_size

_TIMEOUT = 300  # seconds
_PROTOCOLS = ("https", "ssh", "http", "git", "file")
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": ":".join(_PROTOCOLS),
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "60",
    # Nobody may be there to type a password.
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_FETCH = ("-c", "gc.auto=0", "-c", "maintenance.auto=false", "fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
# Over HTTP a token often stands in the place of the user's name, or in the query.
_LOGIN = re.compile(r"(?i)(?<=://)[^/\s@:]*:(?!\d*/)\S*(?=@)|(?:(?<=http://)|(?<=https://))[^/\s]+(?=@)")
_QUERY = re.compile(r"""(://[^\s?]*\?)[^\s,}'"]+""")


class UnknownCommit(DittoError):
    """The repository was reached, and lacks the commit."""


def without_credentials(text: str) -> str:
    return _QUERY.sub(r"\1***", _LOGIN.sub("***", text))


def is_local(url: str) -> bool:
    """As git has it, a colon before the first slash marks a URL, or the short form of an SSH address."""
    return ":" not in url.partition("/")[0]


def check_url(url: str) -> None:
    if "{{" in url:
        raise DittoError("`git` cannot be a template, since the repository is fetched before the run starts")
    scheme = re.match(r"([\w+.-]*)(::|://)", url)
    is_known = not scheme or (scheme[2] == "://" and scheme[1] in _PROTOCOLS)
    if not is_known or not url.isprintable() or re.search(r"^-|://-|@-", url):
        raise DittoError("`git` must be an https, ssh, http, git or file URL, or the path of a repository")


def fetch_objects(revision: Revision, folder: Path) -> bytes:
    """The objects of one commit, without its history, as `git cat-file --batch` prints them. `folder` is empty."""
    url, commit = revision.url, revision.commit
    git(folder, "init", "--bare", "--template=", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}")
    if _contact(url, folder, "--git-dir=.", *_FETCH, "--depth=1", "--", url, commit).returncode:
        # Some servers give out only what a branch or a tag names.
        refs = "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"
        _check_reached(url, _contact(url, folder, "--git-dir=.", *_FETCH, "--", url, *refs))
    found = git(folder, "--git-dir=.", "rev-parse", "--quiet", "--verify", f"{commit}^{{commit}}", may_exit=1)
    if not found:
        raise UnknownCommit(f"{url} has no commit {commit}; check the hash, and that the commit has been pushed")
    if (tagged := found.decode().strip()) != commit:
        raise UnknownCommit(f"this is the hash of a tag, not of its commit; write `commit: {tagged}`")
    hashes = git(folder, "--git-dir=.", "rev-list", "--objects", "--no-object-names", "--no-walk", commit)
    sizes = git(folder, "--git-dir=.", "cat-file", "--batch-check=%(objectsize)", stdin=hashes).split()
    check_size(sum(map(int, sizes)), len(sizes))
    return git(folder, "--git-dir=.", "cat-file", "--batch", stdin=hashes)


def commit_named(url: str, name: str) -> str | None:
    """The commit of a tag or a branch, or of one whose hash starts with `name`."""
    with tempfile.TemporaryDirectory(prefix="ditto-") as folder:
        listed = _contact(url, Path(folder), "ls-remote", "--", url)
    _check_reached(url, listed)
    refs = {ref: commit for commit, ref in re.findall(r"(\w+)\t(.+)", listed.stdout.decode(errors="replace"))}
    for ref in (name, f"refs/tags/{name}", f"refs/heads/{name}"):
        if ref in refs:
            return str(refs.get(f"{ref}^{{}}", refs[ref]))  # the first is the commit of an annotated tag
    return next((commit for commit in refs.values() if len(name) >= 7 and commit.startswith(name.lower())), None)


def _contact(url: str, folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    try:
        return run_git(folder, *arguments, env=_ENVIRONMENT, timeout=_TIMEOUT)
    except subprocess.TimeoutExpired:
        raise DittoError(f"cannot fetch from {url}: git had not finished after {_TIMEOUT} seconds") from None
    except OSError as error:
        raise DittoError(f"cannot run git, which fetches {url}: {error.strerror}") from None


def _check_reached(url: str, done: subprocess.CompletedProcess[bytes]) -> None:
    if not done.returncode:
        return
    lines = done.stderr.decode(errors="replace").strip().partition("\n\n")[0].splitlines()
    said = "; ".join(line.removeprefix("fatal: ").rstrip(".") for line in lines)
    if "terminal prompts disabled" in said:
        said = "it does not exist, or it needs a login; ditto never asks for one, so set up a git credential helper"
    raise DittoError(without_credentials(f"cannot fetch from {url}: {said}"))
