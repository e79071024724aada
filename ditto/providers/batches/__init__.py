"""Providers' batch APIs: one adapter for each, behind `api.BatchApi`."""

from ditto.workflow.settings import Provider, Settings

_ADAPTERS = {
    ("responses", "openai"): "openai:OpenAiBatches",
    ("chat", "openai"): "openai:OpenAiBatches",
    ("chat", "mistral"): "mistral:MistralBatches",
    ("anthropic", "anthropic"): "anthropic:AnthropicBatches",
    ("gemini", "google"): "gemini:GeminiBatches",
}


def adapter_for(provider: Provider) -> str | None:
    """The adapter's name, for `pkgutil.resolve_name`. None if the provider has no batch API that ditto speaks."""
    name = _ADAPTERS.get((provider.api, provider.dialect))
    return name and f"{__name__}.{name}"


def has_batch_api(settings: Settings, model: str) -> bool:
    """`model` is provider/name."""
    provider = settings.providers.get(model.partition("/")[0])
    return bool(provider and adapter_for(provider))
