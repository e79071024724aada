"""What OpenAI's and Mistral's batch APIs share: uploading a file, and the form of a result."""

import os

from ditto.data import Json
from ditto.providers import faults
from ditto.providers.batches.api import BatchApi, Result, cancelled, expired, fault_of, text_id
from ditto.providers.batches.transport import Payload, read_json

_FAULTS = {"batch_expired": expired, "batch_cancelled": cancelled}


class FileBatchApi(BatchApi):
    async def upload(self, tag: str, requests: Payload) -> str:
        boundary = os.urandom(16).hex()
        part = f"--{boundary}\r\nContent-Disposition: form-data; name="
        head = f'{part}"purpose"\r\n\r\nbatch\r\n{part}"file"; filename="{file_name(tag)}"\r\n'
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

    def _contents(self, *files: str | None) -> list[str]:
        return [f"{self._file_path(file)}/content" for file in files if file]


def file_name(tag: str) -> str:
    return f"{tag}.jsonl"
