"""The providers that need no entry in `ditto.yaml`."""

from collections.abc import Mapping

from ditto.core.settings import Provider


def built_in_providers(variables: Mapping[str, str]) -> dict[str, Provider]:
    def address(variable: str, default: str) -> str:
        return (variables.get(variable, "").strip() or default).rstrip("/")

    anthropic = address("ANTHROPIC_BASE_URL", "https://api.anthropic.com")
    google = address("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com")
    providers = [
        Provider("openai", "chat", address("OPENAI_BASE_URL", "https://api.openai.com/v1"), ("OPENAI_API_KEY",)),
        Provider("anthropic", "chat", f"{anthropic}/v1", ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")),
        Provider("google", "chat", f"{google}/v1beta/openai", ("GOOGLE_API_KEY", "GEMINI_API_KEY")),
        Provider("mistral", "chat", "https://api.mistral.ai/v1", ("MISTRAL_API_KEY",)),
        Provider("deepseek", "chat", "https://api.deepseek.com", ("DEEPSEEK_API_KEY",)),
        Provider("openrouter", "chat", "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",)),
        Provider("ollama", "chat", "http://127.0.0.1:11434/v1", ("OLLAMA_API_KEY",), needs_key=False),
        Provider("local"),
    ]
    return {provider.name: provider for provider in providers}
