"""Lists of hosts, as in `network.allow` and `sandbox.network`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase


def with_brackets(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def is_listed(host: str, port: int, listed: Sequence[str]) -> bool:
    """An entry may have `*` for any text, and allows every port unless it names one."""
    names = (with_brackets(host), f"{with_brackets(host)}:{port}")
    patterns = [pattern.lower().replace("[", "[[]") for pattern in listed]  # an IPv6 address's bracket is literal
    return any(fnmatchcase(name, pattern) for name in names for pattern in patterns)
