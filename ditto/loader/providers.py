"""The providers that need no entry in `ditto.yaml`."""

import re
from collections.abc import Mapping

from ditto.workflow.settings import Provider


def built_in_providers(variables: Mapping[str, str]) -> dict[str, Provider]:
    def address(variable: str, default: str) -> str:
        return (variables.get(variable, "").strip() or default).rstrip("/")

    anthropic = address("ANTHROPIC_BASE_URL", "https://api.anthropic.com")
    google = address("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com")
    azure = address("AZURE_OPENAI_ENDPOINT", "").removesuffix("/v1").removesuffix("/openai")
    azure = azure and f"{azure}/openai/v1"
    ollama = address("OLLAMA_HOST", "127.0.0.1")
    if "://" not in ollama:  # Ollama takes a bare host, with or without a port
        ollama = f"http://{ollama}" if re.search(r":\d+$", ollama) else f"http://{ollama}:11434"
    providers = [
        Provider("openai", "responses", address("OPENAI_BASE_URL", "https://api.openai.com/v1"), ("OPENAI_API_KEY",)),
        Provider("anthropic", "anthropic", f"{anthropic}/v1", ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")),
        Provider("google", "gemini", f"{google}/v1beta", ("GOOGLE_API_KEY", "GEMINI_API_KEY")),
        Provider("azure", "chat", azure, ("AZURE_OPENAI_API_KEY",), address_variable="AZURE_OPENAI_ENDPOINT"),
        Provider("mistral", "chat", "https://api.mistral.ai/v1", ("MISTRAL_API_KEY",)),
        Provider("deepseek", "chat", "https://api.deepseek.com", ("DEEPSEEK_API_KEY",)),
        Provider("openrouter", "chat", "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",)),
        Provider("ollama", "chat", f"{ollama}/v1", ("OLLAMA_API_KEY",), needs_key=False),
        Provider("local"),
    ]
    return {provider.name: provider for provider in providers}
