"""Finds and reads `ditto.yaml` and `.env`."""

import io
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ditto.data import Json
from ditto.errors import InvalidFile, Problem
from ditto.formats.yaml_reader import Document
from ditto.loader.engine import engine_of
from ditto.loader.mcp import mcp_servers
from ditto.loader.providers import built_in_providers
from ditto.specs.validation import as_list, read_source, seconds, validated
from ditto.workflow.project import Project, shown
from ditto.workflow.settings import Price, Provider, Settings


def load_settings(project: Project, overrides: Mapping[str, str]) -> Settings:
    """`overrides` are variables that come before the environment's."""
    environment = {**os.environ, **overrides}
    variables = _read_dotenv(project.home / ".env") | environment
    name = shown(project.config) if project.config else ""
    document = validated(read_source(project.config, name), name, "settings") if project.config else Document("", name)
    data = document.data or {}
    providers = built_in_providers(variables)
    for key, spec in data.get("providers", {}).items():
        has_address = key in providers or "base_url" in spec
        providers[key] = _provider(providers.get(key, Provider(key)), spec)
        if key == "local":
            document.report(("providers", key), "`local` is the embedded provider; choose another name", at_key=True)
        elif not has_address and ("providers", key, "base_url") not in document.discarded:
            document.report(("providers", key), f"provider '{key}' needs a `base_url`", at_key=True)
    specs = {
        alias: spec if isinstance(spec, dict) else {"name": spec} for alias, spec in data.get("models", {}).items()
    }
    specs = {alias: spec for alias, spec in specs.items() if "name" in spec}  # the others have been reported
    settings = Settings(
        home=project.home,
        environment=environment,
        variables=variables,
        model=data.get("model"),
        aliases={alias: spec["name"] for alias, spec in specs.items()},
        prices=_prices(specs, document),
        providers=providers,
        allowed_hosts=tuple(as_list(data.get("network", {}).get("allow"))),
        drain_timeout=seconds(data.get("drain_timeout", 30)),
        sandbox=data.get("sandbox", True),
        mcp_servers=mcp_servers(data.get("mcp_servers", {}), document),
        engine=engine_of(data.get("engine", {}), project.home, document),
    )
    models = {("models", alias): alias for alias in settings.aliases}
    for where, model in (models | ({("model",): settings.model} if settings.model else {})).items():
        try:
            settings.resolve(model)
        except LookupError as error:
            document.report(where, str(error))
    document.check()
    return settings


def _provider(base: Provider, spec: Json) -> Provider:
    changes = {key: value for key, value in spec.items() if key != "api_key_env"}
    if "timeout" in spec:
        changes["timeout"] = seconds(spec["timeout"])
    if "api_key_env" in spec:
        changes |= {"key_variables": (spec["api_key_env"],), "needs_key": True}
    return replace(base, **changes)


def _prices(specs: Mapping[str, Json], document: Document) -> dict[str, Price]:
    prices: dict[str, Price] = {}
    for alias, spec in specs.items():
        if {"input", "output"} <= spec.get("price", {}).keys():
            model, price = spec["name"].strip(), Price(**spec["price"])
            if prices.setdefault(model, price) != price:
                document.report(("models", alias, "price"), f"{model} already has another price", at_key=True)
    return prices


def _read_dotenv(path: Path) -> dict[str, str]:
    if not path.exists() or path.is_dir():  # a virtual environment is often called .env
        return {}
    from dotenv.parser import parse_stream

    variables, problems = {}, []
    for binding in parse_stream(io.StringIO(read_source(path, shown(path)))):
        if binding.error or (binding.key and binding.value is None):
            text = binding.original.string
            line = binding.original.line + text.count("\n", 0, len(text) - len(text.lstrip()))
            # The line itself is not shown, as it may hold a key.
            problems.append(Problem(shown(path), line, 1, "expected NAME=value, with any quotes closed"))
        elif binding.key and binding.value is not None:
            variables[binding.key] = binding.value
    if problems:
        raise InvalidFile(problems)
    return variables
