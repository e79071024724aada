"""Anthropic's Message Batches."""

from datetime import datetime
from urllib.parse import urlencode

from ditto.data import Json
from ditto.providers import faults
from ditto.providers.batches.api import MEGABYTE, BatchApi, Listed, Page, Report, Result, cancelled, expired, text_id
from ditto.providers.batches.transport import Payload, read_json, segment

_PATH = "/messages/batches"
_HEAD, _TAIL = b'{"requests":[', b"]}"


class AnthropicBatches(BatchApi):
    most_calls = 100_000
    most_bytes = 256 * MEGABYTE - len(_HEAD + _TAIL)
    separator = b","
    has_tags = False

    def entry(self, request_id: str, body: bytes) -> bytes:
        return f'{{"custom_id":"{request_id}","params":'.encode() + body + b"}"

    async def create(self, tag: str, file: str | None, requests: Payload) -> str:
        body, headers = requests.between(_HEAD, _TAIL), {"content-type": "application/json"}
        return text_id((await self.transport.request("POST", _PATH, read_json, body, headers))["id"])

    async def report(self, batch_id: str) -> Report:
        path = f"{_PATH}/{segment(batch_id)}"
        batch = await self.transport.json("GET", path)
        total = sum(batch["request_counts"].values())
        return Report(
            has_ended=batch["processing_status"] == "ended",
            done=total - batch["request_counts"]["processing"],
            succeeded=batch["request_counts"]["succeeded"],
            total=total,
            results=[f"{path}/results"],  # and not `results_url`, which would bypass a gateway
            was_cancelled=bool(batch.get("cancel_initiated_at")),
        )

    def result(self, line: Json) -> Result:
        request_id, result = line["custom_id"], line["result"]
        match result["type"]:
            case "succeeded":
                return Result(request_id, result["message"])
            case "expired":
                return Result(request_id, expired())
            case "canceled":
                return Result(request_id, cancelled())
        return Result(request_id, faults.of_stream(result["error"]))

    async def cancel(self, batch_id: str) -> None:
        await self.transport.json("POST", f"{_PATH}/{segment(batch_id)}/cancel")

    async def _batches(self, tag: str, calls: int, cursor: str | None) -> Page:
        """A batch has no tag here, so any with the right number of calls may be the one."""
        query = {"limit": "100"} | ({"after_id": cursor} if cursor else {})
        page = await self.transport.json("GET", f"{_PATH}?{urlencode(query)}")
        entries = [
            Listed(
                each["id"],
                datetime.fromisoformat(each["created_at"]).timestamp(),
                sum(each["request_counts"].values()) == calls,
            )
            for each in page["data"]
        ]
        return Page(entries, page["last_id"] if page["has_more"] else None)
