"""Mistral's batch jobs."""

from urllib.parse import urlencode

from ditto.data import Json
from ditto.providers.batches.api import MEGABYTE, Listed, Page, Report, expired, fault_of, text_id
from ditto.providers.batches.files import FileBatchApi, file_name
from ditto.providers.batches.transport import Payload, segment


class MistralBatches(FileBatchApi):
    most_calls = 100_000
    most_bytes = 512 * MEGABYTE

    def body_of(self, body: Json) -> Json:
        return {name: value for name, value in body.items() if name != "model"}  # the job names it

    def entry(self, request_id: str, body: bytes) -> bytes:
        return f'{{"custom_id":"{request_id}","body":'.encode() + body + b"}"

    async def create(self, tag: str, file: str | None, requests: Payload) -> str:
        job = {"input_files": [file], "endpoint": "/v1/chat/completions", "model": self.model}
        return text_id((await self.transport.json("POST", "/batch/jobs", job | {"metadata": {"ditto": tag}}))["id"])

    async def report(self, batch_id: str) -> Report:
        job = await self.transport.json("GET", f"/batch/jobs/{segment(batch_id)}")
        status, fault = job["status"], None
        if status == "TIMEOUT_EXCEEDED":
            fault = expired()
        elif status == "FAILED" and job["errors"]:
            fault = fault_of(400, job["errors"])
        return Report(
            has_ended=status in ("SUCCESS", "FAILED", "TIMEOUT_EXCEEDED", "CANCELLED"),
            done=job["completed_requests"],
            total=job["total_requests"],
            results=self._contents(job.get("output_file"), job.get("error_file")),
            was_cancelled=status == "CANCELLED",
            fault=fault,
        )

    async def cancel(self, batch_id: str) -> None:
        await self.transport.json("POST", f"/batch/jobs/{segment(batch_id)}/cancel")

    async def _batches(self, tag: str, calls: int, cursor: str | None) -> Page:
        jobs, cursor = await self._page("/batch/jobs", cursor)
        entries = [
            Listed(each["id"], each["created_at"], (each.get("metadata") or {}).get("ditto") == tag) for each in jobs
        ]
        return Page(entries, cursor)

    async def _files(self, tag: str, cursor: str | None) -> Page:
        files, cursor = await self._page("/files", cursor, purpose="batch", search=tag)
        return Page(
            [Listed(each["id"], each["created_at"], each["filename"] == file_name(tag)) for each in files], cursor
        )

    async def _page(self, path: str, number: str | None, **filters: str) -> tuple[list[Json], str | None]:
        query = {"page": number or "0", "page_size": "100", **filters}
        entries = (await self.transport.json("GET", f"{path}?{urlencode(query)}")).get("data") or []
        return entries, str(int(query["page"]) + 1) if entries else None
