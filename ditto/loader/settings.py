"""Finds and reads `ditto.yaml` and `.env`."""

import os
from collections.abc import Mapping
from pathlib import Path

from ditto.data import Json
from ditto.formats.yaml_reader import Document, Where
from ditto.loader.providers import load_providers
from ditto.specs.references import ReferenceChecker
from ditto.specs.validation import as_list, read_source, seconds, validated
from ditto.workflow.project import Project, shown
from ditto.workflow.references import named
from ditto.workflow.settings import McpServer, Price, Settings, Temporal


def load_settings(project: Project, overrides: Mapping[str, str]) -> Settings:
    """A variable comes from `overrides`, else the environment, else `.env`."""
    environment = {**os.environ, **overrides}
    variables = _read_dotenv(project.home / ".env", environment) | environment
    name = shown(project.config) if project.config else ""
    document = validated(read_source(project.config, name), name, "settings") if project.config else Document("", name)
    data = document.data or {}
    providers = load_providers(data.get("providers", {}), variables, document)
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
        mcp_servers=_mcp_servers(data.get("mcp_servers", {}), document),
        engine=_engine(data.get("engine", {}), project.home, document),
    )
    models: dict[Where, str] = {("models", alias): alias for alias in settings.aliases}
    if settings.model:
        models["model",] = settings.model
    for where, model in models.items():
        try:
            settings.resolve(model)
        except LookupError as error:
            document.report(where, str(error))
    document.check()
    return settings


def _prices(specs: Mapping[str, Json], document: Document) -> dict[str, Price]:
    prices: dict[str, Price] = {}
    for alias, spec in specs.items():
        if {"input", "output"} <= spec.get("price", {}).keys():
            model, price = spec["name"].strip(), Price(**spec["price"])
            if prices.setdefault(model, price) != price:
                document.report(("models", alias, "price"), f"{model} already has another price", at_key=True)
    return prices


def _mcp_servers(specs: Json, document: Document) -> dict[str, McpServer]:
    references = ReferenceChecker(document, inputs=())
    return {
        name: McpServer(spec, tuple(named("secrets", references.of(spec, ("mcp_servers", name), secrets=True))))
        for name, spec in specs.items()
    }


def _engine(spec: Json, home: Path, document: Document) -> Temporal | None:
    server = spec.get("temporal", {})
    if "address" not in server:
        return None
    tls = server.get("tls", "api_key_env" in server)
    given = tls if isinstance(tls, dict) else {}
    if ("cert" in given) != ("key" in given):
        document.report(("engine", "temporal", "tls"), "`cert` and `key` must be set together", at_key=True)
    located = {key: value if key == "server_name" else str(home / value) for key, value in given.items()}
    return Temporal(
        address=server["address"],
        namespace=server.get("namespace", "default"),
        key_variable=server.get("api_key_env"),
        tls=None if tls is False else located,
        queue=spec.get("queue", "ditto"),
        store=home / spec["store"] if "store" in spec else None,
        patience=seconds(spec.get("patience", 60)),
    )


def _read_dotenv(path: Path, environment: Mapping[str, str]) -> dict[str, str]:
    if not path.exists() or path.is_dir():  # a virtual environment is often called .env
        return {}
    from ditto.formats.env_file import parse_env

    return parse_env(read_source(path, shown(path)), shown(path), environment)
