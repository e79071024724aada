"""A runner and a worker of different versions."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from support.project import eventually

pytestmark = pytest.mark.live

WORKFLOW = "tasks: [{id: a, run: echo a >> log}]"

# A worker that knows the activity under an earlier number. The SDK logs each job that it refuses.
OLDER_WORKER = """
import asyncio, sys
from temporalio import activity, client, worker

@activity.defn(name="ditto.perform.1")
async def perform(payload: bytes) -> bytes:
    raise AssertionError("it was given a job that it cannot read")

async def serve(address, queue):
    await worker.Worker(await client.Client.connect(address), task_queue=queue, activities=[perform]).run()

asyncio.run(serve(*sys.argv[1:]))
"""


@contextmanager
def older_worker(project, temporal):
    """Yields the path of its log."""
    argv, log = [sys.executable, "-c", OLDER_WORKER, temporal.address, project.queue], project.folder.parent / "older"
    with log.open("w") as file, subprocess.Popen(argv, env=project.env, stderr=file) as process:
        try:
            yield log
        finally:
            process.kill()


def test_a_worker_of_another_version_fails_the_task_until_it_is_upgraded(project, temporal):
    with older_worker(project, temporal):
        done = project.run(WORKFLOW)
    assert done.failures == {"a": "NO_WORKER"} and "its worker runs another version of ditto" in done.err
    project.worker("x")
    assert (project.resume().code, project.lines("log")) == (0, ["a"])


def test_a_job_that_was_refused_while_its_runner_was_down_is_sent_again(project, temporal):
    run = project.start(WORKFLOW)
    eventually(lambda: "no worker serves" in run.err, 60)
    run.signal(signal.SIGKILL)
    run.wait()
    with older_worker(project, temporal) as log:
        eventually(lambda: "is not registered" in log.read_text(), 60)
        project.worker("x")  # by the time that this has started, the refusal has reached the server
    assert (project.resume().code, project.lines("log")) == (0, ["a"])
