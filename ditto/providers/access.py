"""How a provider is reached: its address, its key and its headers."""

from ditto.frozen import frozen
from ditto.workflow.settings import Provider


@frozen
class Access:
    provider: Provider
    key: str | None

    def url(self, path: str) -> str:
        """Adds a path, which may have a query, to `base_url`, which may have one too."""
        base, _, base_query = self.provider.base_url.partition("?")
        path, _, query = path.partition("?")
        return f"{base.rstrip('/')}{path}?{'&'.join(filter(None, (query, base_query)))}".removesuffix("?")

    @property
    def headers(self) -> dict[str, str]:
        if not self.key:
            return {}
        if self.provider.api == "gemini":
            return {"x-goog-api-key": self.key}
        return {"authorization": f"Bearer {self.key}"}
