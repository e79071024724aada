from batches.standins.base import CANCELLED, EXPIRED, BatchServer, Error
from providers.fakes.base import Turn, need, only
from providers.fakes.chat import Chat
from providers.fakes.responses import Responses
from support.servers import Response

_STATUS = {"running": "in_progress", "invalid": "failed"}


class OpenAiBatches(BatchServer):
    most_calls, most_bytes = 50_000, 200_000_000
    job_id, file_id = "batch_{}", "file-{}"
    routes = (
        ("POST", "/v1/files", "upload"),
        ("GET", "/v1/files", "list_files"),
        ("GET", "/v1/files/([^/]+)/content", "download"),
        ("DELETE", "/v1/files/([^/]+)", "delete"),
        ("POST", "/v1/batches", "create"),
        ("GET", "/v1/batches", "list_batches"),
        ("GET", "/v1/batches/([^/]+)", "poll"),
        ("POST", "/v1/batches/([^/]+)/cancel", "cancel"),
    )

    @property
    def details_of_theirs(self):
        return {"input_file_id": "file-theirs", "metadata": None}

    def upload(self, asked):
        return self.file_object(self.form_upload(asked))

    def list_files(self, asked):
        only(asked.query, "purpose limit after order")
        return self.listing(self.uploads, asked, self.file_object)

    def download(self, asked, file_id):
        return Response(self.file(file_id).content)

    def delete(self, asked, file_id):
        return {"id": self.files.pop(self.file(file_id).id).id, "object": "file", "deleted": True}

    def create(self, asked):
        body = asked.json
        only(body, "input_file_id endpoint completion_window metadata output_expires_after")
        need((body["endpoint"], body["completion_window"]) == (self.endpoint, "24h"), "a bad endpoint or window")
        lines = self.lines_of(body["input_file_id"], "custom_id")
        for line in lines.values():
            only(line, "custom_id method url body")
            need((line["method"], line["url"]) == ("POST", self.endpoint), "a line is for another endpoint")
        need(len({line["body"]["model"] for line in lines.values()}) == 1, "a batch has one model")
        calls = {name: self.hear_batched(self.endpoint, line["body"], asked) for name, line in lines.items()}
        metadata = body.get("metadata")
        tag = next(iter((metadata or {}).values()), None)
        return self.batch_object(self.add_job(tag, calls, input_file_id=body["input_file_id"], metadata=metadata))

    def list_batches(self, asked):
        only(asked.query, "limit after")
        need(1 <= int(asked.query.get("limit", 20)) <= 100, "a bad limit")
        return self.listing(list(self.jobs.values()), asked, self.batch_object)

    def poll(self, asked, job_id):
        return self.batch_object(self.polled(job_id))

    def cancel(self, asked, job_id):
        return self.batch_object(self.cancelled(job_id))

    def listing(self, entries, asked, describe):
        page, has_more = self.page_after(entries, asked.query.get("after"), asked.query.get("limit", 20))
        return {"object": "list", "data": [describe(each) for each in page], "has_more": has_more}

    def file_object(self, file):
        described = {"id": file.id, "object": "file", "bytes": len(file.content), "created_at": int(file.created)}
        return described | {"filename": file.name, "purpose": "batch", "status": "processed"}

    def batch_object(self, job):
        good = [self.line(*each) for each in job.results if isinstance(each[1], Turn)]
        bad = [self.line(*each) for each in job.results if not isinstance(each[1], Turn)]
        code, _, message = (job.complaint or "").rpartition(": ")
        error = {"code": code or "invalid_request", "message": message, "line": job.details.get("line")}
        return {
            "id": job.id,
            "object": "batch",
            "endpoint": self.endpoint,
            "completion_window": "24h",
            "created_at": int(job.created),
            "input_file_id": job.details["input_file_id"],
            "metadata": job.details["metadata"],
            "status": _STATUS.get(job.state, job.state),
            "errors": {"object": "list", "data": [error]} if job.complaint else None,
            "output_file_id": self.results_file(job, "output", good),
            "error_file_id": self.results_file(job, "errors", bad),
            "request_counts": {"total": len(job.calls), "completed": len(good), "failed": len(bad)},
        }

    def line(self, custom_id, outcome):
        line = {"id": f"batch_req_{custom_id}", "custom_id": custom_id, "response": None, "error": None}
        if outcome in (EXPIRED, CANCELLED):
            return line | {"error": {"code": f"batch_{outcome}", "message": "This request could not be executed."}}
        if isinstance(outcome, Error):
            body = self.error(outcome.status, outcome.message).body
            return line | {"response": {"status_code": outcome.status, "request_id": "r", "body": body}}
        return line | {"response": {"status_code": 200, "request_id": "r", "body": self.whole(outcome)}}


class ResponsesBatches(OpenAiBatches, Responses):
    endpoint = "/v1/responses"


class ChatBatches(OpenAiBatches, Chat):
    endpoint = "/v1/chat/completions"
