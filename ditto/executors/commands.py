"""Runs a command: plainly, confined to a write scope, or isolated from secrets because it may run a model's code."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ditto.data import decode_exact, encode_exact
from ditto.effects.actions import Command, Sandbox
from ditto.effects.results import CommandResult
from ditto.errors import Code, Failure
from ditto.files.workspace import Workspace
from ditto.processes.children import Starter
from ditto.processes.spawning import Processes
from ditto.workflow.settings import Settings

if TYPE_CHECKING:
    from ditto.files.copies import CopyFolder

# The variables that an isolated command inherits. Any other may hold a secret.
_HARMLESS = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ|TERM|CI|LD_LIBRARY_PATH|SSL_CERT_(FILE|DIR)|"
    r"VIRTUAL_ENV|PYTHONPATH|PYENV_(ROOT|VERSION)|CONDA_PREFIX|NODE_PATH|NVM_DIR|(JAVA|CARGO|RUSTUP|GEM)_HOME|GO(ROOT|PATH)"
)
_CREDENTIALS = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".git-credentials", ".npmrc", ".pypirc"),
    *(".config/gh", ".config/gcloud", ".cargo/credentials.toml", ".cache/huggingface/token"),
)


class Commands:
    def __init__(self, settings: Settings, workspace: Workspace, processes: Processes) -> None:
        self._settings = settings
        self._workspace = workspace
        self._processes = processes
        keys = settings.key_variables
        self.inherited = {name: value for name, value in settings.environment.items() if name not in keys}

    async def run(self, command: Command, idempotency_key: str, copy: "CopyFolder | None" = None) -> CommandResult:
        root = copy.root if copy else self._workspace.root
        folder = Path(os.path.normpath(root / command.folder))
        stdin = None if command.stdin is None else encode_exact(command.stdin)
        with self._confinement(command.sandbox, copy) as (env, starter):
            env = {**env, "PWD": str(folder), "DITTO_IDEMPOTENCY_KEY": idempotency_key, **command.env}
            exit_code, *printed = await self._processes.run(
                command.argv, cwd=folder, env=env, stdin=stdin, starter=starter
            )
        stdout, stderr = map(decode_exact, printed)
        if copy:  # the copy's path is random, and would make the output differ between runs
            stdout, stderr = stdout.replace(str(root), "."), stderr.replace(str(root), ".")
        return {"stdout": stdout, "stderr": stderr, "exit_code": exit_code}

    @contextmanager
    def _confinement(
        self, sandbox: Sandbox | None, copy: "CopyFolder | None"
    ) -> Iterator[tuple[Mapping[str, str], Starter | None]]:
        if not sandbox:
            yield self.inherited, None
            return
        env = {
            name: value for name, value in self.inherited.items() if not sandbox.isolated or _HARMLESS.fullmatch(name)
        }
        temporary = Path(tempfile.mkdtemp(dir=self._processes.scratch()))
        if copy:
            env |= _pointed_at(copy, self._workspace.root, env)
        env["TMPDIR"] = str(temporary)
        root = copy.root if copy else self._workspace.root
        try:
            with _existing([os.path.join(root, os.path.expanduser(name)) for name in sandbox.writable]) as writable:
                yield env, self._starter(sandbox, (*writable, temporary), copy) if self._settings.sandbox else None
        finally:
            shutil.rmtree(temporary, ignore_errors=True)

    def _starter(self, sandbox: Sandbox, writable: tuple[Path, ...], copy: "CopyFolder | None") -> Starter:
        from ditto.sandbox.policy import Policy, why_unavailable

        if why := why_unavailable():
            raise Failure(Code.TOOL_FAILED, f"commands cannot be confined here: {why}", final=True)
        # The original is hidden too, so that a check can never pass by testing it in the copy's place.
        hidden = [self._workspace.root, self._processes.scratch()] if copy else []
        if sandbox.isolated:
            hidden += [*self._workspace.private, *_credentials_around(self._workspace.root)]
        readable = (copy.root.parent, *copy.linked) if copy else ()
        return Policy(writable, readable, tuple(hidden), sandbox.network).applied_to


@contextmanager
def _existing(names: Sequence[str]) -> Iterator[list[Path]]:
    """Creates missing paths, since Landlock can allow only what exists. Removes such a file if nothing wrote to it."""
    paths, made = [Path(os.path.realpath(name)) for name in names], []
    try:
        for name, path in zip(names, paths, strict=True):
            if not path.exists():
                (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
                if not name.endswith("/"):
                    path.touch()
                    os.utime(path, (0, 0))  # any write will change this time
                    made.append(path)
    except OSError as error:
        raise Failure(Code.WRITE_FAILED, f"cannot make {error.filename}: {error.strerror}") from None
    try:
        yield paths
    finally:
        for path in made:
            with suppress(OSError):
                if not path.stat().st_mtime:
                    path.unlink()


def _credentials_around(root: Path) -> Iterator[Path]:
    nearby = (path for folder in root.parents for path in (folder / ".env", folder / ".env.local", folder / ".git"))
    for path in (*nearby, *(Path.home() / name for name in _CREDENTIALS)):
        if os.path.exists(path):
            yield Path(os.path.realpath(path))


def _pointed_at(copy: "CopyFolder", original: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Rewrites variables such as PATH and PYTHONPATH, so that programs load the copy's code and not the original's."""
    inside = re.compile(rf"{re.escape(str(original))}(?![^/:])")
    moved = {name: inside.sub(lambda _: str(copy.root), value) for name, value in env.items()}
    environments = [*copy.linked, *(Path(env[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if name in env)]
    editable = [str(copy.root / path.relative_to(original)) for path in _editable_installs(environments, original)]
    if python_path := ":".join(filter(None, (moved.get("PYTHONPATH"), *editable))):
        moved["PYTHONPATH"] = python_path
    return moved | {"PYTHONDONTWRITEBYTECODE": "1"}


def _editable_installs(environments: Sequence[Path], original: Path) -> Iterator[Path]:
    mention = re.compile(rf"{re.escape(str(original))}(?:/[^'\"\n]*)?(?=['\"\n]|$)")
    for environment in environments:
        for pattern, is_finder in (("*.pth", False), ("__editable__*.py", True)):
            for file in sorted(environment.glob(f"lib/python3*/site-packages/{pattern}")):
                paths = map(Path, mention.findall(file.read_text("utf-8", "replace")))
                yield from (path.parent if is_finder and path != original else path for path in paths)
