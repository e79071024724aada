"""Which proxy a request goes through."""

from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from ipaddress import ip_address, ip_network

_LOOPBACK = ("127.0.0.1", "localhost", "::1")  # a proxy cannot reach ours


def proxy_for(scheme: str, host: str, port: int, variables: Mapping[str, str]) -> str | None:
    """httpx reads proxies only from os.environ, not from .env, and knows no ranges or wildcards in NO_PROXY."""

    def setting(name: str) -> str:
        return variables.get(name) or variables.get(name.upper(), "")

    address = setting(f"{scheme}_proxy") or setting("all_proxy")
    exemptions = setting("no_proxy").lower().replace(",", " ").split()
    if not address or host in _LOOPBACK or any(_covers(each, host, port) for each in exemptions):
        return None
    return address if "://" in address else f"http://{address}"


def _covers(exemption: str, host: str, port: int) -> bool:
    """An exemption is an address, a range, or a name with its subdomains. It may have wildcards and a port."""
    pattern = exemption.removesuffix(f":{port}").strip("[]")
    with suppress(ValueError):
        return ip_address(host) in ip_network(pattern, strict=False)
    pattern = pattern.removeprefix("*.").strip(".")
    return fnmatchcase(host, pattern) or fnmatchcase(host, f"*.{pattern}")
