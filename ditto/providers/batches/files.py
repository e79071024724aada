"""What OpenAI's and Mistral's batch APIs share: files, lists, and the form of a result."""

import os
from abc import abstractmethod
from typing import ClassVar

from ditto.data import Json
from ditto.providers import faults
from ditto.providers.batches.api import BatchApi, Listed, Page, Result, cancelled, expired, fault_of, text_id
from ditto.providers.batches.transport import Payload, read_json, segment

_FAULTS = {"batch_expired": expired, "batch_cancelled": cancelled}


class FileBatchApi(BatchApi):
    path: ClassVar[str]  # of the collection of batches

    async def upload(self, tag: str, requests: Payload) -> str:
        boundary = os.urandom(16).hex()
        part = f"--{boundary}\r\nContent-Disposition: form-data; name="
        head = f'{part}"purpose"\r\n\r\nbatch\r\n{part}"file"; filename="{_file_name(tag)}"\r\n'
        head += "Content-Type: application/octet-stream\r\n\r\n"
        form = requests.between(head.encode(), f"\r\n--{boundary}--\r\n".encode())
        headers = {"content-type": f"multipart/form-data; boundary={boundary}"}
        return text_id((await self.transport.request("POST", "/files", read_json, form, headers))["id"])

    def result(self, line: Json) -> Result:
        request_id, response, error = line["custom_id"], line.get("response"), line.get("error")
        if response and (status := response["status_code"]) != 200:
            return Result(request_id, fault_of(status, response.get("body") or error))
        if response and not error:
            return Result(request_id, response["body"])
        known = _FAULTS.get(error.get("code", "")) if isinstance(error, dict) else None
        return Result(request_id, known() if known else faults.of_stream(error))

    async def cancel(self, batch_id: str) -> None:
        await self.transport.json("POST", f"{self.path}/{segment(batch_id)}/cancel")

    async def _batches(self, tag: str, calls: int, cursor: str | None) -> Page:
        batches, cursor = await self._page(self.path, cursor)
        return Page([_listed(each, (each.get("metadata") or {}).get("ditto") == tag) for each in batches], cursor)

    async def _files(self, tag: str, cursor: str | None) -> Page:
        files, cursor = await self._page("/files", cursor, purpose="batch")
        return Page([_listed(each, each["filename"] == _file_name(tag)) for each in files], cursor)

    @abstractmethod
    async def _page(self, path: str, cursor: str | None, **filters: str) -> tuple[list[Json], str | None]:
        """The entries of one page of a list, and where to get the next."""

    def _contents(self, *files: str | None) -> list[str]:
        return [f"{self._file_path(file)}/content" for file in files if file]


def _listed(entry: Json, may_be_ours: bool) -> Listed:
    return Listed(entry["id"], entry["created_at"], may_be_ours)


def _file_name(tag: str) -> str:
    return f"{tag}.jsonl"
