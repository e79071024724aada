"""OpenAI's Batch API, for Responses and for Chat Completions."""

from urllib.parse import urlencode

from ditto.data import Json
from ditto.providers.batches.api import MEGABYTE, Report, expired, fault_of, text_id
from ditto.providers.batches.files import FileBatchApi
from ditto.providers.batches.transport import Payload, segment


class OpenAiBatches(FileBatchApi):
    path = "/batches"
    most_calls = 50_000
    most_bytes = 200 * MEGABYTE

    @property
    def _endpoint(self) -> str:
        return "/v1/responses" if self.transport.provider.api == "responses" else "/v1/chat/completions"

    def entry(self, request_id: str, body: bytes) -> bytes:
        return f'{{"custom_id":"{request_id}","method":"POST","url":"{self._endpoint}","body":'.encode() + body + b"}"

    async def create(self, tag: str, file: str | None, requests: Payload) -> str:
        job = {
            "input_file_id": file,
            "endpoint": self._endpoint,
            "completion_window": "24h",
            "metadata": {"ditto": tag},
        }
        return text_id((await self.transport.json("POST", self.path, job))["id"])

    async def report(self, batch_id: str) -> Report:
        batch = await self.transport.json("GET", f"{self.path}/{segment(batch_id)}")
        status, counts = batch["status"], batch.get("request_counts") or {}
        errors = (batch.get("errors") or {}).get("data") or []
        general = [fault_of(400, each) for each in errors if not each.get("line")]
        return Report(
            has_ended=status in ("completed", "failed", "expired", "cancelled"),
            done=counts.get("completed", 0) + counts.get("failed", 0),
            succeeded=counts.get("completed", 0),
            total=counts.get("total", 0),
            results=self._contents(batch.get("output_file_id"), batch.get("error_file_id")),
            was_cancelled=status == "cancelled",
            is_too_large=any(each.get("code") in ("token_limit_exceeded", "request_limit_exceeded") for each in errors),
            faults={each["line"] - 1: fault_of(400, each) for each in errors if each.get("line")},
            fault=expired() if status == "expired" else next(iter(general), None),
        )

    async def _page(self, path: str, cursor: str | None, **filters: str) -> tuple[list[Json], str | None]:
        query = {"limit": "100", **filters} | ({"after": cursor} if cursor else {})
        page = await self.transport.json("GET", f"{path}?{urlencode(query)}")
        return page["data"], page["data"][-1]["id"] if page.get("has_more") else None
