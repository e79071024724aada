import json

from batches.standins.base import BatchServer, Error
from providers.fakes.base import KEY, Turn, need, only
from providers.fakes.gemini import Gemini
from support.servers import Asked, Response

_STATE = {
    "running": "RUNNING",
    "cancelling": "RUNNING",
    "completed": "SUCCEEDED",
    "expired": "EXPIRED",
    "cancelled": "CANCELLED",
    "invalid": "FAILED",
}
_GRPC_CODE = {400: 3, 429: 8, 500: 13}


class GeminiBatches(BatchServer, Gemini):
    """A batch that expires has no results at all."""

    most_calls, most_bytes = 1_000_000, 2_000_000_000
    job_id, file_id = "batches/b{}", "files/f{}"
    prefix = "/v1beta"
    routes = (
        ("POST", "/upload/v1beta/files", "start_upload"),
        ("POST", "/upload/session", "upload"),
        ("GET", "/v1beta/files", "list_files"),
        ("GET", "/v1beta/(files/[^/]+):download", "download"),
        ("DELETE", "/v1beta/(files/[^/]+)", "delete"),
        ("POST", "/v1beta/models/([^/]+):batchGenerateContent", "create"),
        ("GET", "/v1beta/batches", "list_batches"),
        ("GET", "/v1beta/(batches/[^/]+)", "poll"),
        ("POST", "/v1beta/(batches/[^/]+):cancel", "cancel"),
    )

    @property
    def details_of_theirs(self):
        return {"model": "m"}

    def key_of(self, asked):
        return KEY if asked.path.startswith("/upload/session") else super().key_of(asked)  # the address is the secret

    def start_upload(self, asked):
        headers = asked.headers
        need(
            (headers["x-goog-upload-protocol"], headers["x-goog-upload-command"]) == ("resumable", "start"), "no start"
        )
        need("json" in headers["x-goog-upload-header-content-type"], "a bad media type")
        file = asked.json["file"]
        query = f"name={file.get('displayName') or file['display_name']}&size={headers['x-goog-upload-header-content-length']}"
        return Response("", headers={"x-goog-upload-url": f"{self.url}/upload/session?{query}"})

    def upload(self, asked):
        headers = asked.headers
        need((headers["x-goog-upload-command"], headers["x-goog-upload-offset"]) == ("upload, finalize", "0"), "no end")
        need(len(asked.body) == int(asked.query["size"]), "the size is not as declared")
        described = self.file_object(self.add_file(asked.query["name"], asked.body))
        return Response({"file": described}, headers={"x-goog-upload-status": "final"})

    def list_files(self, asked):
        return self.listing("files", self.uploads, asked, self.file_object)

    def download(self, asked, file_id):
        need(asked.query == {"alt": "media"}, "not a download")
        return Response(self.file(file_id).content)

    def delete(self, asked, file_id):
        del self.files[self.file(file_id).id]
        return {}

    def create(self, asked, model):
        only(batch := asked.json["batch"], "displayName inputConfig")
        calls = {}
        for name, line in self.lines_of(batch["inputConfig"]["fileName"], "key").items():
            only(line, "key request")
            path = f"/v1beta/models/{model}:generateContent"
            calls[name] = self.hear(Asked("POST", path, asked.headers, json.dumps(line["request"]).encode()))
        return self.operation(self.add_job(batch["displayName"], calls, model=model))

    def list_batches(self, asked):
        return self.listing("operations", list(self.jobs.values()), asked, self.operation)

    def poll(self, asked, job_id):
        return self.operation(self.polled(job_id))

    def cancel(self, asked, job_id):
        self.cancelled(job_id)
        return {}

    def listing(self, key, entries, asked, describe):
        only(asked.query, "pageSize pageToken")
        page, has_more = self.page_after(entries, asked.query.get("pageToken"), asked.query.get("pageSize", 50))
        listed = {key: [describe(each) for each in page]} if page else {}
        return listed | ({"nextPageToken": page[-1].id} if has_more else {})

    def file_object(self, file):
        return {"name": file.id, "displayName": file.name, "sizeBytes": str(len(file.content)), "state": "ACTIVE"}

    def operation(self, job):
        lines = [self.line(name, each) for name, each in job.results if isinstance(each, Turn | Error)]
        counts = {"requestCount": len(job.calls), "successfulRequestCount": job.succeeded}
        counts["failedRequestCount"] = len(lines) - job.succeeded
        batch = {"name": job.id, "displayName": job.tag, "model": f"models/{job.details['model']}"}
        batch["state"] = f"BATCH_STATE_{_STATE[job.state]}"
        batch["batchStats"] = {name: str(count) for name, count in counts.items() if count}
        operation = {"name": job.id, "metadata": batch} | ({"done": True} if job.has_ended else {})
        if job.complaint:
            return operation | {"error": {"code": 3, "message": job.complaint}}
        if job.state == "completed" or (job.state == "cancelled" and lines):
            batch["output"] = operation["response"] = {
                "responsesFile": self.results_file(job, "output", lines, even_if_empty=True)
            }
        return operation

    def line(self, key, outcome):
        if isinstance(outcome, Error):
            return {"key": key, "error": {"code": _GRPC_CODE[outcome.status], "message": outcome.message}}
        return {"key": key, "response": self.whole(outcome)}
