"""What a model's code may read besides its working copy: the system, and the tools that the user has installed."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ditto.files.ignoring import looks_like_credentials
from ditto.files.listing import readable_entries

SYSTEM = tuple(
    Path("/", name)
    for name in ("usr", "bin", "sbin", "lib", "lib32", "lib64", "etc", "etc/resolv.conf", "sys", "nix", "gnu", "snap")
)
_SECRETS_IN_ETC = ("shadow", "shadow-", "gshadow", "gshadow-", "ssh", "ssl/private", "environment")
# Downloaded packages and runtimes, which tools look for under the home folder rather than beside themselves.
_STORES = (
    *(".cargo/registry", ".cargo/git", ".rustup", "go/pkg", ".m2/repository", ".local/lib", ".volta/tools"),
    *(".cache/ms-playwright", ".cache/node/corepack", ".cache/pypoetry/virtualenvs", ".local/share/uv/python"),
)
_FOLDER_VARIABLES = re.compile(
    r"(JAVA|RUSTUP|GEM)_HOME|GOROOT|VIRTUAL_ENV|CONDA_PREFIX|PYTHONPATH|NODE_PATH|LD_LIBRARY_PATH|SSL_CERT_(FILE|DIR)|"
    r"NODE_EXTRA_CA_CERTS"
)
_PACKAGE_FILES = ("package.json", "pyproject.toml")
_MOST_LINKS = 40  # in a row, as the kernel allows


class Toolchains:
    def __init__(self, env: Mapping[str, str]) -> None:
        self.home = Path(os.path.realpath(env.get("HOME") or Path.home()))
        on_path = [Path(name) for name in env.get("PATH", "").split(":") if os.path.isabs(name)]
        named = [name for key, value in env.items() if _FOLDER_VARIABLES.fullmatch(key) for name in value.split(":")]
        found = [*(self.home / name for name in _STORES), *(Path(name) for name in named if os.path.isabs(name))]
        for folder in on_path:
            found.append(self._installation_of(folder))
            if folder == Path("/usr/local/bin") or not _is_system(folder):
                links = (Path(entry) for entry in readable_entries(str(folder)) if entry.is_symlink())
                found += [path for link in links for path in self.of_program(link)]
        self.paths = self.usable(found)
        inside = (entry for path in self.paths for entry in readable_entries(str(path)))
        self.secrets = [Path("/etc", name) for name in _SECRETS_IN_ETC if os.access(f"/etc/{name}", os.R_OK)]
        self.secrets += [Path(each) for each in inside if looks_like_credentials(each.name, is_ignored=False)]

    def usable(self, paths: list[Path]) -> list[Path]:
        """Leaves out what is missing, what another path covers, and the home folder itself."""
        kept: list[Path] = []
        for path in sorted({Path(os.path.normpath(path)) for path in paths}):
            is_covered = any(path.is_relative_to(each) for each in kept[-1:]) or _is_system(path)
            if not is_covered and os.path.exists(path) and not self.home.is_relative_to(os.path.realpath(path)):
                kept.append(path)
        return kept

    def of_program(self, path: Path) -> list[Path]:
        """The installation of a program, and of each program that it links to or is run by."""
        found = list(self._along_links(path))
        pythons = [each / "bin/python" for each in found if os.path.exists(each / "pyvenv.cfg")]
        return found + [each for python in pythons for each in self._along_links(python)]

    def of_script(self, path: Path) -> list[Path]:
        """The package that a server's script is part of, since the script imports the files around it."""
        packages = (each for each in path.parents if any(os.path.exists(each / name) for name in _PACKAGE_FILES))
        return [*self.of_program(path), next(packages, path.parent)]

    def _along_links(self, path: Path) -> Iterator[Path]:
        for _ in range(_MOST_LINKS):
            installation = self._installation_of(path.parent)
            yield path if installation == path.parent and path.parent.name != "bin" else installation
            if not os.path.islink(path):
                return
            path = Path(os.path.normpath(Path(os.path.realpath(path.parent), os.readlink(path))))

    def _installation_of(self, folder: Path) -> Path:
        """A folder of programs, with the libraries beside it. Other neighbours may be settings, or a project."""
        if "node_modules" in folder.parts:
            return Path(*folder.parts[: folder.parts.index("node_modules") + 1])
        prefix = folder.parent
        if folder.name == "shims":
            return prefix
        has_libraries = folder.name in ("bin", "sbin") and os.path.isdir(prefix / "lib")
        is_users = prefix in (self.home, self.home / ".local") or os.path.lexists(prefix / ".git")
        return prefix if has_libraries and not is_users else folder


def _is_system(path: Path) -> bool:
    return len(path.parts) > 1 and Path(*path.parts[:2]) in SYSTEM
