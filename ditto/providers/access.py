"""How a provider is reached: its address, its key and its headers."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import field, replace
from typing import NoReturn

import trio

from ditto.errors import Code, Failure
from ditto.frozen import frozen
from ditto.processes.spawning import Launch, Processes
from ditto.providers.dialects import dialect_named
from ditto.providers.wire import ProviderError
from ditto.templates.rendering import Renderer
from ditto.words import tail
from ditto.workflow.settings import Provider, Settings

_COMMAND_TIMEOUT = 60  # seconds
_GOOGLE_KEY_PREFIXES = ("AIza", "AQ.")


@frozen
class Access:
    provider: Provider
    key: str | None
    own_headers: Mapping[str, str] = field(default_factory=dict)  # the provider's `headers`, rendered
    key_version: int = 0  # which run of `api_key_command` gave the key

    def url(self, path: str) -> str:
        """Adds a path, which may have a query, to `base_url`, which may have one too."""
        base, _, base_query = self.provider.base_url.partition("?")
        path, _, query = path.partition("?")
        return f"{base.rstrip('/')}{path}?{'&'.join(filter(None, (query, base_query)))}".removesuffix("?")

    @property
    def headers(self) -> dict[str, str]:
        if not self.key:
            return dict(self.own_headers)
        is_oauth = dialect_named(self.provider.dialect).takes_oauth and not self.key.startswith(_GOOGLE_KEY_PREFIXES)
        if self.provider.api == "gemini" and not is_oauth:
            return {"x-goog-api-key": self.key, **self.own_headers}
        return {"authorization": f"Bearer {self.key}", **self.own_headers}


class Credentials:
    """Finds each provider's key on this machine, in a variable or by running its `api_key_command`."""

    def __init__(self, settings: Settings, processes: Processes, on_secret: Callable[[str, str], None]) -> None:
        """`on_secret` is given a name for each token, and the token, before the token is used."""
        self._settings = settings
        self._processes = processes
        self._on_secret = on_secret
        self._headers: dict[str, dict[str, str]] = {}  # by provider, as are the rest
        self._tokens: dict[str, str] = {}
        self._failures: dict[str, ProviderError] = {}  # of the latest run of the command
        self._versions = Counter[str]()
        self._locks = defaultdict[str, trio.Lock](trio.Lock)

    async def access(self, provider: Provider, refused: Access | None = None) -> Access:
        """`refused` is an earlier result whose token has expired. Many calls that hold it share one new token."""
        name, headers = provider.name, self._rendered_headers(provider)
        if not provider.key_command:
            return Access(provider, self._settings.key_for(provider), headers)
        version, lock = self._versions[name], self._locks[name]
        if not version or name in self._failures or lock.locked() or (refused and refused.key_version == version):
            async with lock:
                if self._versions[name] == version:
                    await self._renew(provider)
        if failure := self._failures.get(name):
            raise replace(failure)  # a copy, so that calls do not share a traceback
        return Access(provider, self._tokens[name], headers, self._versions[name])

    async def _renew(self, provider: Provider) -> None:
        name = provider.name
        try:
            self._tokens[name] = await self._run(provider.key_command)
            self._on_secret(f"{name}'s token", self._tokens[name])
            self._failures.pop(name, None)
        except Failure as failure:
            message = f"`api_key_command` gave no key: {failure.message}"
            has_worked = name in self._tokens  # then the network is the likely cause
            self._failures[name] = ProviderError(
                message, transient=has_worked, unreachable=has_worked, permanent=None if has_worked else "provider"
            )
        self._versions[name] += 1

    async def _run(self, argv: tuple[str, ...]) -> str:
        """No message quotes the command's output, which may hold the token."""
        with trio.move_on_after(_COMMAND_TIMEOUT):
            home, env = self._settings.home, self._settings.variables
            status, printed, complaint = await self._processes.run(Launch(argv, home, env), stdin=None)
            if status:
                reason = tail(" ".join(complaint.decode(errors="replace").split()), 300)
                raise Failure(Code.MODEL_FAILED, f"it exited with status {status}: {reason}".rstrip(": "))
            if len(words := printed.decode(errors="replace").split()) != 1:
                raise Failure(Code.MODEL_FAILED, f"it must print only the key, but printed {len(words)} words")
            return words[0]
        raise Failure(Code.MODEL_FAILED, f"it took more than {_COMMAND_TIMEOUT} s")

    def _rendered_headers(self, provider: Provider) -> dict[str, str]:
        if provider.name not in self._headers:
            variables = dict(self._settings.variables)
            for secret in provider.header_secrets:
                self._on_secret(secret, variables[secret])
            try:
                headers = Renderer({"env": variables, "secrets": variables}, _no_files).texts(provider.headers)
            except Failure as failure:
                raise ProviderError(f"in `headers`: {failure.message}", permanent="provider") from None
            self._headers[provider.name] = {name.lower(): value.strip() for name, value in headers.items()}
        return self._headers[provider.name]


def _no_files(*_: object) -> NoReturn:
    raise Failure(Code.TEMPLATE_ERROR, "a header cannot read a file")
