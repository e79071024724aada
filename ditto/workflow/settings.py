"""What `ditto.yaml`, `.env` and the environment say."""

import re
from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import NamedTuple

from ditto.data import Json
from ditto.frozen import frozen, replace
from ditto.words import nearest, suggest


class Route(NamedTuple):
    """Where a cloud serves one maker's models."""

    models: str  # a pattern for their names
    api: str
    base_url: str


@frozen
class Provider:
    name: str
    api: str = "chat"
    base_url: str = ""
    key_variables: tuple[str, ...] = ()  # the first that is set holds the key
    needs_key: bool = True
    key_command: tuple[str, ...] = ()  # prints the key, and comes before `key_variables`
    headers: Mapping[str, str] = field(default_factory=dict)  # with their templates unrendered
    header_secrets: tuple[str, ...] = ()
    stream: bool = True
    stream_options: bool = True
    retries: int | None = None
    timeout: float = 600  # seconds of silence from the server
    requests_per_minute: int | None = None
    tokens_per_minute: int | None = None
    concurrency: int | None = None
    dialect: str = ""  # the built-in provider whose quirks apply, if any
    address_variable: str | None = None  # the variable that must give `base_url`, for a provider with no default
    routes: tuple[Route, ...] = ()

    def for_model(self, model: str) -> "Provider":
        route = next((each for each in self.routes if re.search(each.models, model)), None)
        return replace(self, api=route.api, base_url=route.base_url) if route else self


@frozen
class Price:
    """US dollars for a million tokens."""

    input: float
    output: float
    cached_input: float | None = None
    cache_write: float | None = None


@frozen
class McpServer:
    spec: Json  # with its templates unrendered
    secrets: tuple[str, ...]


@frozen
class Temporal:
    """The `engine` that takes the work of tasks to workers."""

    address: str
    namespace: str
    key_variable: str | None
    tls: Mapping[str, str] | None  # `server_name`, and the absolute paths `ca`, `cert` and `key`
    queue: str
    store: Path | None
    patience: float  # seconds to wait for the server, or for a worker


@frozen
class Settings:
    home: Path  # where .env and .ditto/ sit
    environment: Mapping[str, str]  # what commands inherit, before API keys are removed
    variables: Mapping[str, str]  # the environment, else .env
    model: str | None
    aliases: Mapping[str, str]
    prices: Mapping[str, Price]  # the user's own, by provider/name
    providers: Mapping[str, Provider]
    allowed_hosts: tuple[str, ...]
    drain_timeout: float
    sandbox: bool | str  # True, False, or the name of the wall to use
    mcp_servers: Mapping[str, McpServer]
    engine: Temporal | None

    @property
    def key_variables(self) -> set[str]:
        names = {name for each in self.providers.values() for name in (*each.key_variables, *each.header_secrets)}
        return names | {self.engine.key_variable} if self.engine and self.engine.key_variable else names

    def resolve(self, model: str) -> str:
        """An alias or a model as `provider/name`. Raises LookupError, with a message, for anything else."""
        provider, _, name = self.aliases.get(model, model).strip().partition("/")
        if not name:
            hint = f"; did you mean '{alias}'?" if (alias := nearest(model, self.aliases)) else ""
            raise LookupError(f"'{model}' is neither provider/name nor an alias from ditto.yaml{hint}")
        if provider not in self.providers:
            raise LookupError(f"unknown provider '{provider}'{suggest(provider, self.providers)}")
        return f"{provider}/{name}"

    def key_for(self, provider: Provider) -> str | None:
        keys = (self.variables.get(name, "").strip() for name in provider.key_variables)
        return next(filter(None, keys), None)

    def missing_key(self, provider: Provider) -> str | None:
        """What to tell the user, if the provider lacks its key or its address."""
        if provider.address_variable and not provider.base_url:
            return f"{provider.name} needs an address: set {provider.address_variable} in the environment or in .env"
        if provider.needs_key and provider.key_variables and not self.key_for(provider):
            return f"{provider.name} needs a key: set {provider.key_variables[0]} in the environment or in .env"
        if unset := [name for name in provider.header_secrets if not self.variables.get(name, "").strip()]:
            return f"the `headers` of {provider.name} need a secret: set {unset[0]} in the environment or in .env"
        return None
