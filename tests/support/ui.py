"""A real `ditto ui`, and a client of its API."""

import json
import os
import time

import httpx
import pytest
from httpx_sse import connect_sse

from support.project import REPOSITORY, eventually


def _print_to_a_file():
    os.dup2(os.open("url.txt", os.O_WRONLY | os.O_CREAT), 1)


class Ui:
    def __init__(self, project):
        env = {"PYTHONPATH": str(REPOSITORY)}  # for the runners that it starts
        self.process = project.spawn("ui", "--no-open", env=env, setup=_print_to_a_file)
        (self.url,) = eventually(lambda: project.lines("url.txt"))
        self.http = httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=30)

    def get(self, path="", **query):
        return self.http.get(f"api/runs/r/{path}".rstrip("/"), params=query).raise_for_status().json()

    def post(self, action, **fields):
        """The refusal, if there is one."""
        response = self.http.post(f"api/runs/r/{action}", json=fields)
        return None if response.status_code == 204 else (response.status_code, response.json()["error"])

    def await_news(self, condition):
        with connect_sse(self.http, "GET", "api/runs/r/events") as stream:
            deadline = time.monotonic() + 60
            for line in stream.response.iter_lines():  # pings too, so that a wait for the impossible ends
                assert time.monotonic() < deadline, "it never happened"
                if line.startswith("data:") and condition(news := json.loads(line.removeprefix("data:"))):
                    return news
        return pytest.fail("the stream ended")

    def await_end(self, status):
        return self.await_news(lambda run: run.get("status") == status and not run["live"])
