from collections import Counter
from datetime import UTC, datetime

from batches.standins.base import CANCELLED, EXPIRED, BatchServer, Error, as_lines
from providers.fakes.anthropic import Anthropic
from providers.fakes.base import need, only
from support.servers import Response


class AnthropicBatches(BatchServer, Anthropic):
    """It checks each request on its own, so a complaint about a batch becomes an error for every call."""

    most_calls, most_bytes = 100_000, 256_000_000
    job_id = "msgbatch_{}"
    routes = (
        ("POST", "/v1/messages/batches", "create"),
        ("GET", "/v1/messages/batches", "list_batches"),
        ("GET", "/v1/messages/batches/([^/]+)", "poll"),
        ("GET", "/v1/messages/batches/([^/]+)/results", "download"),
        ("POST", "/v1/messages/batches/([^/]+)/cancel", "cancel"),
    )

    @property
    def details_of_theirs(self):
        return {}

    def key_of(self, asked):
        if "anthropic-version" in asked.headers:
            return asked.headers.get("x-api-key") or super().key_of(asked)
        return None

    def create(self, asked):
        only(asked.json, "requests")
        calls = {}
        for name, entry in self.calls_in(asked.json["requests"], len(asked.body), "custom_id").items():
            only(entry, "custom_id params")
            calls[name] = self.hear_batched("/v1/messages", entry["params"], asked)
        return self.batch_object(self.add_job(None, calls))

    def list_batches(self, asked):
        only(asked.query, "limit after_id")
        page, has_more = self.page_after(
            list(self.jobs.values()), asked.query.get("after_id"), asked.query.get("limit", 20)
        )
        ends = {"first_id": page[0].id, "last_id": page[-1].id} if page else {"first_id": None, "last_id": None}
        return {"data": [self.batch_object(job) for job in page], "has_more": has_more, **ends}

    def poll(self, asked, job_id):
        return self.batch_object(self.polled(job_id))

    def download(self, asked, job_id):
        need((job := self.job(job_id)).has_ended, "it has not ended")
        return Response(as_lines({"custom_id": name, "result": result} for name, result in self.results_of(job)))

    def cancel(self, asked, job_id):
        return self.batch_object(self.cancelled(job_id))

    def batch_object(self, job):
        counts = Counter(result["type"] for _, result in self.results_of(job))
        counts["errored" if job.has_ended else "processing"] += len(job.calls) - counts.total()
        created = datetime.fromtimestamp(job.created, UTC).isoformat().replace("+00:00", "Z")
        return {
            "id": job.id,
            "type": "message_batch",
            "created_at": created,
            "expires_at": created,
            "cancel_initiated_at": created if job.state in ("cancelling", "cancelled") else None,
            "processing_status": {"running": "in_progress", "cancelling": "canceling"}.get(job.state, "ended"),
            "request_counts": {
                key: counts[key] for key in ("processing", "succeeded", "errored", "canceled", "expired")
            },
            "results_url": f"{self.url}/v1/messages/batches/{job.id}/results" if job.has_ended else None,
        }

    def results_of(self, job):
        outcomes = [(name, Error(400, job.complaint)) for name in job.calls] if job.complaint else job.results
        return [(name, self.result(outcome)) for name, outcome in outcomes]

    def result(self, outcome):
        if outcome in (EXPIRED, CANCELLED):
            return {"type": "expired" if outcome == EXPIRED else "canceled"}
        if isinstance(outcome, Error):
            kind = "invalid_request_error" if outcome.status == 400 else "api_error"
            return {"type": "errored", "error": {"type": "error", "error": {"type": kind, "message": outcome.message}}}
        return {"type": "succeeded", "message": self.whole(outcome)}
