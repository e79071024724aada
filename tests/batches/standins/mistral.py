from batches.standins.base import BatchServer, Error
from providers.fakes.base import Turn, need, only
from providers.fakes.chat import Mistral
from support.servers import Response

_ENDPOINT = "/v1/chat/completions"
_STATUS = {
    "running": "RUNNING",
    "cancelling": "CANCELLATION_REQUESTED",
    "completed": "SUCCESS",
    "expired": "TIMEOUT_EXCEEDED",
    "cancelled": "CANCELLED",
    "invalid": "FAILED",
}


class MistralBatches(BatchServer, Mistral):
    most_calls, most_bytes = 100_000, 512_000_000
    job_id, file_id = "job-{}", "0000-{}"
    routes = (
        ("POST", "/v1/files", "upload"),
        ("GET", "/v1/files", "list_files"),
        ("GET", "/v1/files/([^/]+)/content", "download"),
        ("DELETE", "/v1/files/([^/]+)", "delete"),
        ("POST", "/v1/batch/jobs", "create"),
        ("GET", "/v1/batch/jobs", "list_batches"),
        ("GET", "/v1/batch/jobs/([^/]+)", "poll"),
        ("POST", "/v1/batch/jobs/([^/]+)/cancel", "cancel"),
    )

    @property
    def details_of_theirs(self):
        return {"input_files": [], "metadata": None}

    def upload(self, asked):
        return self.file_object(self.form_upload(asked))

    def list_files(self, asked):
        only(asked.query, "page page_size purpose search include_total")
        found = [file for file in self.uploads if asked.query.get("search", "") in file.name]
        return self.listing(found, asked, self.file_object)

    def download(self, asked, file_id):
        return Response(self.file(file_id).content, headers={"content-type": "application/octet-stream"})

    def delete(self, asked, file_id):
        return {"id": self.files.pop(self.file(file_id).id).id, "object": "file", "deleted": True}

    def create(self, asked):
        body = asked.json
        only(body, "input_files endpoint model metadata timeout_hours")
        need(body["endpoint"] == _ENDPOINT, "a bad endpoint")
        (file_id,) = body["input_files"]
        calls = {}
        for name, line in self.lines_of(file_id, "custom_id").items():
            only(line, "custom_id body")
            need("model" not in line["body"], "the job names the model")
            calls[name] = self.hear_batched(_ENDPOINT, line["body"] | {"model": body["model"]}, asked)
        tag = next(iter(body.get("metadata", {}).values()), None)
        return self.job_object(self.add_job(tag, calls, input_files=[file_id], metadata=body.get("metadata")))

    def list_batches(self, asked):
        only(asked.query, "page page_size created_by_me order_by")
        return self.listing(list(self.jobs.values()), asked, self.job_object)

    def poll(self, asked, job_id):
        return self.job_object(self.polled(job_id))

    def cancel(self, asked, job_id):
        return self.job_object(self.cancelled(job_id))

    def listing(self, entries, asked, describe):
        size = min(int(asked.query.get("page_size", 100)), self.page_size)
        page = entries[::-1][int(asked.query.get("page", 0)) * size :][:size]
        return {"object": "list", "data": [describe(each) for each in page], "total": len(entries)}

    def file_object(self, file):
        described = {"id": file.id, "object": "file", "bytes": len(file.content), "created_at": int(file.created)}
        return described | {
            "filename": file.name,
            "purpose": "batch",
            "sample_type": "batch_request",
            "source": "upload",
        }

    def job_object(self, job):
        """A call that expired or was cancelled has no line in either file."""
        good = [self.line(name, 200, self.whole(each)) for name, each in job.results if isinstance(each, Turn)]
        errors = [(name, each) for name, each in job.results if isinstance(each, Error)]
        bad = [self.line(name, each.status, {"object": "error", "message": each.message}) for name, each in errors]
        return {
            "id": job.id,
            "object": "batch",
            "input_files": job.details["input_files"],
            "metadata": job.details["metadata"],
            "endpoint": _ENDPOINT,
            "errors": [{"message": job.complaint, "count": 1}] if job.complaint else [],
            "status": _STATUS[job.state],
            "created_at": int(job.created),
            "total_requests": len(job.calls),
            "completed_requests": len(good + bad),
            "succeeded_requests": len(good),
            "failed_requests": len(bad),
            "output_file": self.results_file(job, "output", good),
            "error_file": self.results_file(job, "errors", bad),
        }

    def line(self, custom_id, status, body):
        return {"id": f"batch-{custom_id}", "custom_id": custom_id, "response": {"status_code": status, "body": body}}
