import itertools
import json
import random
import re
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from email.parser import BytesParser
from urllib.parse import parse_qsl, unquote, urlsplit

from providers.fakes.base import KEY, Fake, Refusal, Turn, need
from support.servers import Asked, Response

MISSING, EXPIRED, CANCELLED = "missing", "expired", "cancelled"  # what may become of a call, besides a Turn or Error


@dataclass
class Error:
    status: int
    message: str


@dataclass
class File:
    id: str
    name: str
    content: bytes
    is_upload: bool
    created: float = field(default_factory=time.time)


@dataclass
class Job:
    id: str
    tag: str | None
    calls: dict  # what each says, by its custom id
    details: dict = field(default_factory=dict)  # what else the provider's API shows
    created: float = field(default_factory=time.time)
    state: str = "running"  # or cancelling, completed, expired, cancelled or invalid
    results: list = field(default_factory=list)  # each a custom id and an outcome
    complaint: str | None = None  # why it is invalid

    @property
    def has_ended(self):
        return self.state not in ("running", "cancelling")

    @property
    def succeeded(self):
        return sum(isinstance(outcome, Turn) for _, outcome in self.results)

    @property
    def prompts(self):
        return [heard.said[0][1] for heard in self.calls.values()]


class BatchServer(Fake):
    """A batch ends when it is first polled, unless the server is `holding`. Its results come shuffled."""

    prefix = "/v1"
    routes = ()  # each a method, a pattern of paths, and the step, which names the method that answers
    page_size = 2  # the most that a list gives at once

    def __init__(self):
        super().__init__()
        self.say = lambda heard: Turn(f"re: {heard.said[-1][1]}")
        self.answer = self._answer_live
        self.holding = False
        self.validate = lambda job: None  # may give a complaint, which fails the whole batch
        self.finished_at_cancel = 0  # how many calls
        self.before, self.after = {}, {}  # by step: a function whose result, if any, is given in place of the reply
        self.jobs, self.files, self.steps = {}, {}, []
        self.live_calls = 0
        self._numbers = itertools.count(1)
        self._one_at_a_time = threading.RLock()

    # For tests

    @property
    def batches(self):
        """The prompts of each batch that the client created."""
        return [job.prompts for job in self.jobs.values() if job.tag != "theirs"]

    @property
    def times_sent(self):
        return Counter(prompt for batch in self.batches for prompt in batch)

    @property
    def uploads(self):
        return [file for file in self.files.values() if file.is_upload]

    def add_someone_elses(self, calls=1):
        """A batch of another user of the account."""
        ids = (f"theirs-{number}" for number in range(calls))
        job = self.add_job("theirs", dict.fromkeys(ids), **self.details_of_theirs)
        job.state, job.results = "completed", [(each, Turn("theirs")) for each in job.calls]
        return job

    def once(self, hooks, step, action):
        def hook():
            del hooks[step]
            return action()

        hooks[step] = hook

    def end(self, job):
        if job.has_ended:
            return
        if complaint := self.validate(job):
            job.state, job.complaint = "invalid", complaint
            return
        answered = self.finished_at_cancel if job.state == "cancelling" else len(job.calls)
        outcomes = [self.say(heard) if n < answered else CANCELLED for n, heard in enumerate(job.calls.values())]
        job.results = [pair for pair in zip(job.calls, outcomes, strict=True) if pair[1] != MISSING]
        random.Random(len(self.jobs)).shuffle(job.results)
        job.state = "cancelled" if job.state == "cancelling" else "expired" if EXPIRED in outcomes else "completed"

    # For the subclasses

    def respond(self, asked):
        address = urlsplit(asked.path)
        for method, pattern, step in self.routes:
            if method == asked.method and (match := re.fullmatch(pattern, address.path)):
                with self._one_at_a_time:
                    asked.query = dict(parse_qsl(address.query))
                    return self._take_step(step, asked, [unquote(each) for each in match.groups()])
        return super().respond(asked)

    def _take_step(self, step, asked, names):
        self.steps.append(step)
        if self.key_of(asked) != KEY:
            return self.bad_key()
        if step in self.before and (instead := self.before[step]()):
            return instead
        try:
            reply = getattr(self, step)(asked, *names)
        except NotFound:
            return self.error(404, "There is no such object", "not_found_error")
        except (Refusal, LookupError, TypeError, ValueError) as error:
            self.refusals.append(f"{step}: {error!r}")
            return self.error(400, "malformed request")
        if step in self.after and (instead := self.after[step]()):
            return instead
        return reply if isinstance(reply, Response) else Response(reply)

    def _answer_live(self, asked):
        self.live_calls += 1
        outcome = self.say(self.hear(asked))
        return self.error(outcome.status, outcome.message) if isinstance(outcome, Error) else outcome

    def call_id(self, position, turn):
        return self.id_form.format(position)  # the same live and in a batch

    def hear_batched(self, path, body, asked):
        """Checks a request in a batch as strictly as a live one."""
        need(not body.keys() & {"stream", "stream_options"}, "a batch cannot stream")
        return self.hear(Asked("POST", path, asked.headers, json.dumps(body).encode()))

    def calls_in(self, entries, size, id_key):
        need(0 < len(entries) <= self.most_calls and size <= self.most_bytes, "the batch is too large, or empty")
        by_id = {entry[id_key]: entry for entry in entries}
        need(len(by_id) == len(entries), "ids must be unique")
        need(all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", each) for each in by_id), "a bad id")
        return by_id

    def lines_of(self, file_id, id_key):
        content = self.file(file_id).content
        return self.calls_in([json.loads(line) for line in content.splitlines()], len(content), id_key)

    def add_job(self, tag, calls, **details):
        job = Job(self.job_id.format(next(self._numbers)), tag, calls, details)
        self.jobs[job.id] = job
        return job

    def add_file(self, name, content, is_upload=True):
        file = File(self.file_id.format(next(self._numbers)), name, content, is_upload)
        self.files[file.id] = file
        return file

    def results_file(self, job, kind, lines, even_if_empty=False):
        """The id of a file of results, which is made once."""
        if kind not in job.details and (lines or even_if_empty):
            job.details[kind] = self.add_file(f"{kind}.jsonl", as_lines(lines), is_upload=False).id
        return job.details.get(kind)

    def job(self, job_id):
        if job_id not in self.jobs:
            raise NotFound
        return self.jobs[job_id]

    def file(self, file_id):
        if file_id not in self.files:
            raise NotFound
        return self.files[file_id]

    def polled(self, job_id):
        job = self.job(job_id)
        if not self.holding or (job.state == "cancelling" and self.holding != "even if cancelled"):
            self.end(job)
        return job

    def cancelled(self, job_id):
        job = self.job(job_id)
        need(not job.has_ended, "it has ended")
        job.state = "cancelling"
        return job

    def page_after(self, entries, last_id, size):
        """Newest first: one page, and whether there are more."""
        rest = entries[::-1]
        if last_id:
            rest = rest[[each.id for each in rest].index(last_id) + 1 :]
        size = min(int(size), self.page_size)
        return rest[:size], len(rest) > size

    def form_upload(self, asked):
        head = f"content-type: {asked.headers['content-type']}\r\n\r\n".encode()
        parts = BytesParser().parsebytes(head + asked.body).get_payload()
        fields = {part.get_param("name", header="content-disposition"): part for part in parts}
        need(fields["purpose"].get_payload() == "batch", "the purpose must be batch")
        need(fields["file"].get_filename().endswith(".jsonl"), "the file must be JSON Lines")
        return self.add_file(fields["file"].get_filename(), fields["file"].get_payload(decode=True))


class NotFound(Exception):
    pass


def as_lines(lines):
    return "".join(f"{json.dumps(line)}\n" for line in lines).encode()
