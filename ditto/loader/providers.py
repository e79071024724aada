"""The built-in providers, and the `providers` of `ditto.yaml`."""

import re
from collections.abc import Mapping

from ditto.data import Json
from ditto.formats.yaml_reader import Document
from ditto.frozen import replace
from ditto.providers.dialects import dialect_of_host
from ditto.specs.references import ReferenceChecker
from ditto.specs.validation import seconds
from ditto.workflow.references import named
from ditto.workflow.settings import Provider, Route

_GCLOUD_TOKEN = ("gcloud", "auth", "application-default", "print-access-token")
_KEY_SOURCES = ("api_key_env", "api_key_command")


def load_providers(specs: Mapping[str, Json], variables: Mapping[str, str], document: Document) -> dict[str, Provider]:
    built_in = _built_in_providers(variables)
    providers = dict(built_in)
    for name, spec in specs.items():
        where = ("providers", name)
        if name == "local":
            document.report(where, "`local` is the embedded provider; choose another name", at_key=True)
        elif name not in built_in and "base_url" not in spec and (*where, "base_url") not in document.discarded:
            document.report(where, f"provider '{name}' needs a `base_url`", at_key=True)
        if all(key in spec for key in _KEY_SOURCES):
            document.report((*where, "api_key_command"), "give `api_key_env` or `api_key_command`", at_key=True)
        if name in built_in:
            base = built_in[name]
        elif "dialect" in spec:
            base = Provider(name, built_in[spec["dialect"]].api)
        else:
            base = Provider(name, dialect=dialect_of_host(_host_of(spec.get("base_url", ""))))
        references = ReferenceChecker(document, inputs=()).of(spec.get("headers"), (*where, "headers"), secrets=True)
        providers[name] = replace(_changed(base, spec), header_secrets=tuple(named("secrets", references)))
    return providers


def _changed(base: Provider, spec: Json) -> Provider:
    changes = {key: value for key, value in spec.items() if key not in _KEY_SOURCES}
    if "timeout" in spec:
        changes["timeout"] = seconds(spec["timeout"])
    if "api_key_env" in spec:
        changes |= {"key_variables": (spec["api_key_env"],), "needs_key": True, "key_command": ()}
    if command := spec.get("api_key_command"):
        argv = ("bash", "-eo", "pipefail", "-c", command) if isinstance(command, str) else tuple(command)
        changes |= {"key_command": argv, "needs_key": False}
    if "base_url" in spec:
        changes["routes"] = ()
    elif "api" in spec:
        changes["routes"] = tuple(route for route in base.routes if route.api == spec["api"])
    return replace(base, **changes)


def _host_of(url: str) -> str:
    return re.split(r"[/?#:]", url.partition("://")[2])[0].lower()


def _built_in_providers(variables: Mapping[str, str]) -> dict[str, Provider]:
    """The providers that need no entry in `ditto.yaml`."""

    def setting(variable: str, default: str = "") -> str:
        return (variables.get(variable, "").strip() or default).rstrip("/")

    anthropic = setting("ANTHROPIC_BASE_URL", "https://api.anthropic.com")
    google = setting("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com")
    azure = setting("AZURE_OPENAI_ENDPOINT").removesuffix("/v1").removesuffix("/openai")
    azure = azure and f"{azure}/openai/v1"
    ollama = setting("OLLAMA_HOST", "127.0.0.1")
    if "://" not in ollama:  # Ollama takes a bare host, with or without a port
        ollama = f"http://{ollama}" if re.search(r":\d+$", ollama) else f"http://{ollama}:11434"
    region = setting("AWS_REGION", setting("AWS_DEFAULT_REGION"))
    location = setting("GOOGLE_CLOUD_LOCATION", "global")
    providers = [
        Provider("openai", "responses", setting("OPENAI_BASE_URL", "https://api.openai.com/v1"), ("OPENAI_API_KEY",)),
        Provider("anthropic", "anthropic", f"{anthropic}/v1", ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")),
        Provider("google", "gemini", f"{google}/v1beta", ("GOOGLE_API_KEY", "GEMINI_API_KEY")),
        Provider("azure", "chat", azure, ("AZURE_OPENAI_API_KEY",), address_variable="AZURE_OPENAI_ENDPOINT"),
        Provider("mistral", "chat", "https://api.mistral.ai/v1", ("MISTRAL_API_KEY",)),
        Provider("deepseek", "chat", "https://api.deepseek.com", ("DEEPSEEK_API_KEY",)),
        Provider("openrouter", "chat", "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",)),
        Provider("groq", "chat", "https://api.groq.com/openai/v1", ("GROQ_API_KEY",)),
        Provider("xai", "chat", "https://api.x.ai/v1", ("XAI_API_KEY",)),
        Provider("together", "chat", "https://api.together.xyz/v1", ("TOGETHER_API_KEY",)),
        Provider("cerebras", "chat", "https://api.cerebras.ai/v1", ("CEREBRAS_API_KEY",)),
        _bedrock(setting("AWS_BEDROCK_BASE_URL", region and f"https://bedrock-mantle.{region}.api.aws")),
        _vertex(setting("GOOGLE_VERTEX_BASE_URL", _vertex_host(location)), setting("GOOGLE_CLOUD_PROJECT"), location),
        Provider("ollama", "chat", f"{ollama}/v1", ("OLLAMA_API_KEY",), needs_key=False),
        Provider("local"),
    ]
    return {provider.name: replace(provider, dialect=provider.name) for provider in providers}


def _bedrock(address: str) -> Provider:
    host = address.removesuffix("/v1").removesuffix("/openai")
    routes = (
        Route(r"anthropic\.", "anthropic", f"{host}/anthropic/v1"),
        Route(r"openai\.gpt-\d", "responses", f"{host}/openai/v1"),
    )
    keys = ("AWS_BEARER_TOKEN_BEDROCK",)
    return Provider("bedrock", "chat", host and f"{host}/v1", keys, routes=routes, address_variable="AWS_REGION")


def _vertex(host: str, project: str, location: str) -> Provider:
    place = f"projects/{project}/locations/{location}"
    routes = (
        Route("^gemini", "gemini", f"{host}/v1beta1/{place}/publishers/google"),
        Route("^claude", "anthropic", f"{host}/v1/{place}/publishers/anthropic"),
    )
    address = project and f"{host}/v1/{place}/endpoints/openapi"
    return Provider(
        "vertex", "chat", address, key_command=_GCLOUD_TOKEN, routes=routes, address_variable="GOOGLE_CLOUD_PROJECT"
    )


def _vertex_host(location: str) -> str:
    if location == "global":
        return "https://aiplatform.googleapis.com"
    if location in ("us", "eu"):
        return f"https://aiplatform.{location}.rep.googleapis.com"
    return f"https://{location}-aiplatform.googleapis.com"
