"""Reads `workflow: {git, commit, path}`, and says which of the three is wrong."""

import os
import re
from dataclasses import replace
from pathlib import Path

from ditto.effects.origins import Revision
from ditto.errors import DittoError, InvalidFile
from ditto.files.shared import remotes
from ditto.files.shared.cache import Checkout, checked_out
from ditto.formats.yaml_reader import Document, Where
from ditto.specs.loading import LoadContext
from ditto.specs.spec import Spec
from ditto.words import nearest

_FULL_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}", re.IGNORECASE)


class Repositories:
    """Checks out each commit once, however often it is named."""

    def __init__(self) -> None:
        self._checkouts: dict[Revision, Checkout] = {}

    def find(self, spec: Spec, context: LoadContext, document: Document) -> tuple[Checkout, Path] | None:
        """The commit's files, and the workflow among them. None once a mistake has been reported."""
        refuse_credentials(spec.get("git", ""), spec.at("git"), document)
        if not all(key in spec for key in ("git", "commit", "path")):  # validation has reported this
            return None
        at_fault = "git"
        try:
            url, commit = _url(spec.data["git"], context), str(spec.data["commit"])
            if not _FULL_HASH.fullmatch(commit):
                raise remotes.UnknownCommit(_ask_for_hash(url, commit))
            revision = Revision(url, commit.lower())
            if revision not in self._checkouts:
                self._checkouts[revision] = checked_out(revision, context.settings.environment)
                context.fetched.add(self._checkouts[revision].top.parent)
            at_fault = "path"
            return self._checkouts[revision], _workflow_in(self._checkouts[revision], spec.data["path"])
        except DittoError as error:
            document.report(spec.at("commit" if isinstance(error, remotes.UnknownCommit) else at_fault), str(error))
            return None


def refuse_credentials(url: str, where: Where, document: Document) -> None:
    """Stops the load at once, since any other problem on the same line would print the URL."""
    if remotes.without_credentials(url) != url:
        message = "take the login out of this URL, since every run stores the file; use a git credential helper or SSH"
        problem = document.problem(where, message)
        raise InvalidFile([replace(problem, source_line=remotes.without_credentials(problem.source_line))])


def _url(written: str, context: LoadContext) -> str:
    remotes.check_url(written)
    if not remotes.is_local(written):
        return written
    path = os.path.expanduser(written)
    if context.checkout and not os.path.isabs(path):
        raise DittoError("a shared workflow needs the full URL of another repository, not a relative path")
    folder = context.folder
    if context.exported_from:
        folder = context.exported_from.parent / os.path.relpath(folder.resolve(), context.files[0].parent.resolve())
    return os.path.realpath(folder / path)


def _ask_for_hash(url: str, name: str) -> str:
    if commit := remotes.commit_named(url, name):
        return f"`commit` must be a full hash, so that the workflow cannot change; for '{name}', write {commit}"
    return f"`commit` must be a full hash of 40 characters, and {url} has no tag or branch '{name}'"


def _workflow_in(checkout: Checkout, name: str) -> Path:
    if "{{" in name or "\0" in name:
        raise DittoError("`path` must be a plain path; to choose between files, use `when`")
    path = Path(os.path.realpath(checkout.top / name))
    if not path.is_relative_to(checkout.top):
        raise DittoError(f"{name} is outside the repository; `path` starts at the top of it, as in flows/review.yaml")
    if not os.path.isfile(path):
        meant = nearest(name, [each for each in checkout.files if each.endswith((".yaml", ".yml"))])
        hint = f"; did you mean '{meant}'?" if meant else ""
        raise DittoError(f"{checkout.revision.url} has no file {name} at commit {checkout.revision.commit[:12]}{hint}")
    return path
