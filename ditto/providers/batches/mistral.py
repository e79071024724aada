"""Mistral's batch jobs."""

from urllib.parse import urlencode

from ditto.data import Json
from ditto.providers.batches.api import MEGABYTE, Report, expired, fault_of, text_id
from ditto.providers.batches.files import FileBatchApi
from ditto.providers.batches.transport import Payload, segment


class MistralBatches(FileBatchApi):
    path = "/batch/jobs"
    most_calls = 100_000
    most_bytes = 512 * MEGABYTE

    def body_of(self, body: Json) -> Json:
        return {name: value for name, value in body.items() if name != "model"}  # the job names it

    def entry(self, request_id: str, body: bytes) -> bytes:
        return f'{{"custom_id":"{request_id}","body":'.encode() + body + b"}"

    async def create(self, tag: str, file: str | None, requests: Payload) -> str:
        job = {"input_files": [file], "endpoint": "/v1/chat/completions", "model": self.model}
        return text_id((await self.transport.json("POST", self.path, job | {"metadata": {"ditto": tag}}))["id"])

    async def report(self, batch_id: str) -> Report:
        job = await self.transport.json("GET", f"{self.path}/{segment(batch_id)}")
        status, fault = job["status"], None
        if status == "TIMEOUT_EXCEEDED":
            fault = expired()
        elif status == "FAILED" and job["errors"]:
            fault = fault_of(400, job["errors"])
        return Report(
            has_ended=status in ("SUCCESS", "FAILED", "TIMEOUT_EXCEEDED", "CANCELLED"),
            done=job["completed_requests"],
            succeeded=job["succeeded_requests"],
            total=job["total_requests"],
            results=self._contents(job.get("output_file"), job.get("error_file")),
            was_cancelled=status == "CANCELLED",
            fault=fault,
        )

    async def _page(self, path: str, cursor: str | None, **filters: str) -> tuple[list[Json], str | None]:
        query = {"page": cursor or "0", "page_size": "100", **filters}
        entries = (await self.transport.json("GET", f"{path}?{urlencode(query)}")).get("data") or []
        return entries, str(int(query["page"]) + 1) if entries else None
