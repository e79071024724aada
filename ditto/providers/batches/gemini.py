"""The Gemini Developer API's batch mode. Requests always go in a file, since an inline batch holds only 20 MB."""

import json
import math
from urllib.parse import urlencode, urlsplit

from ditto.data import Json
from ditto.network.client import Response
from ditto.providers.batches.api import (
    MEGABYTE,
    BatchApi,
    Listed,
    Page,
    Report,
    Result,
    cancelled,
    expired,
    fault_of,
    text_id,
)
from ditto.providers.batches.transport import Payload, read_json, segment
from ditto.providers.wire import ProviderError

# Errors in a batch have gRPC's codes. Any other than these is the server's own fault.
_HTTP_STATUS = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 11: 400, 16: 401}
_CANCELLED = 1


class GeminiBatches(BatchApi):
    most_calls = 1_000_000  # it states no limit, and this is the most tasks that a run can have
    most_bytes = 2000 * MEGABYTE

    def entry(self, request_id: str, body: bytes) -> bytes:
        return f'{{"key":"{request_id}","request":'.encode() + body + b"}"

    async def upload(self, tag: str, requests: Payload) -> str:
        async def address_in(response: Response) -> str:
            return response.headers["x-goog-upload-url"]

        base = urlsplit(self.transport.provider.base_url)
        prefix, _, version = base.path.rstrip("/").rpartition("/")
        start = base._replace(path=f"{prefix}/upload/{version}/files").geturl()
        headers = {
            "content-type": "application/json",
            "x-goog-upload-protocol": "resumable",
            "x-goog-upload-command": "start",
            "x-goog-upload-header-content-length": str(requests.size),
            "x-goog-upload-header-content-type": "application/jsonl",
        }
        described = Payload.of(json.dumps({"file": {"displayName": tag}}).encode())
        address = await self.transport.request("POST", start, address_in, described, headers)
        headers = {"x-goog-upload-command": "upload, finalize", "x-goog-upload-offset": "0"}
        return text_id((await self.transport.request("POST", address, read_json, requests, headers))["file"]["name"])

    async def create(self, tag: str, file: str | None, requests: Payload) -> str:
        path = f"/models/{segment(self.model.removeprefix('models/'))}:batchGenerateContent"
        job = {"batch": {"displayName": tag, "inputConfig": {"fileName": file}}}
        return text_id((await self.transport.json("POST", path, job))["name"])

    async def report(self, batch_id: str) -> Report:
        operation = await self.transport.json("GET", _path(batch_id))
        batch, error = operation["metadata"], operation.get("error")
        state, counts = batch["state"].rpartition("_")[2], batch.get("batchStats") or {}
        file = (operation.get("response") or batch.get("output") or {}).get("responsesFile")
        fault = _fault(error) if error else None
        return Report(
            # A batch can succeed a moment before its file is there.
            has_ended=state in ("FAILED", "CANCELLED", "EXPIRED") or (state == "SUCCEEDED" and bool(file)),
            done=int(counts.get("successfulRequestCount", 0)) + int(counts.get("failedRequestCount", 0)),
            succeeded=int(counts.get("successfulRequestCount", 0)),
            total=int(counts.get("requestCount", 0)),
            results=[f"{self._file_path(file)}:download?alt=media"] if file else [],
            was_cancelled=state == "CANCELLED",
            fault=expired() if state == "EXPIRED" else fault,
        )

    def result(self, line: Json) -> Result:
        error = line.get("error") or line.get("status")
        return Result(line["key"], _fault(error) if error else line["response"])

    async def cancel(self, batch_id: str) -> None:
        await self.transport.json("POST", f"{_path(batch_id)}:cancel")

    async def _batches(self, tag: str, calls: int, cursor: str | None) -> Page:
        page = await self._page("/batches", cursor)
        names = [(each["name"], each["metadata"].get("displayName")) for each in page.get("operations", ())]
        return _page_of(names, tag, page)

    async def _files(self, tag: str, cursor: str | None) -> Page:
        page = await self._page("/files", cursor)
        return _page_of([(each["name"], each.get("displayName")) for each in page.get("files", ())], tag, page)

    async def _page(self, path: str, token: str | None) -> Json:
        query = {"pageSize": "100"} | ({"pageToken": token} if token else {})
        return await self.transport.json("GET", f"{path}?{urlencode(query)}")


def _page_of(names: list[tuple[str, str | None]], tag: str, page: Json) -> Page:
    """Gemini promises no order, so every entry counts as recent, and the whole list is read."""
    return Page([Listed(name, math.inf, shown == tag) for name, shown in names], page.get("nextPageToken") or None)


def _path(batch_id: str) -> str:
    return f"/batches/{segment(batch_id.removeprefix('batches/'))}"


def _fault(error: Json) -> ProviderError:
    if (code := error.get("code", 0)) == _CANCELLED:
        return cancelled()
    return fault_of(code if 400 <= code < 600 else _HTTP_STATUS.get(code, 500), error)
