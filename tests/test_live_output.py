"""Reading a command's output, or a model's reply, from another process as it comes."""

import base64
import json
import socket
import time

import pytest
from support.project import eventually

from ditto.journal.live_output import read_live_output
from ditto.masking.masker import masker_of

SECRET = "tok-3f9a1c77e2b64d05a1b2"
WAIT = "until [ -e {} ]; do sleep 0.02; done".format


def live(project, task="a"):
    return {each["stream"]: each["text"] for each in read_live_output(project / ".ditto", "r", task)}


def test_a_command_is_seen_as_it_prints_and_half_a_secret_is_not(project):
    project.env["SHOP_TOKEN"] = SECRET
    script = f"echo warn >&2; printf 'key %.9s' $T; touch began; {WAIT('more')}; echo $T | cut -c10-; {WAIT('end')}"
    runner = project.start({"tasks": [{"id": "a", "run": script, "env": {"T": "{{ secrets.SHOP_TOKEN }}"}}]})
    project.await_file("began")
    time.sleep(0.4)
    assert not (project / ".ditto/locks/.live").exists()
    eventually(lambda: live(project) == {"stdout": "key ", "stderr": "warn\n"})
    project.write("more", "")
    eventually(lambda: live(project)["stdout"] == "key ***\n")
    project.write("end", "")
    assert (runner.wait().code, live(project), list((project / ".ditto/locks/.live").iterdir())) == (0, {}, [])


def test_a_secret_task_shows_nothing(project):
    project.start(f"""
        defaults: {{parallel: true}}
        tasks:
          - {{id: a, secret: true, run: "echo hunter22; touch began; {WAIT("end")}"}}
          - {{id: b, run: "{WAIT("began")}; echo plain; {WAIT("end")}"}}
          - {{id: c, value: 1, dependencies: [a, b]}}
    """)
    eventually(lambda: not live(project) and live(project, "b"))
    assert live(project) == {}


@pytest.mark.parametrize(
    ("api", "chunks"),
    [
        ("chat", [{"choices": [{"index": 0, "delta": {"content": "So far."}}]}]),
        ("responses", [{"type": "response.output_text.delta", "delta": "So far."}]),
        ("gemini", [{"candidates": [{"content": {"parts": [{"text": "Hm", "thought": True}, {"text": "So far."}]}}]}]),
        (
            "anthropic",
            [
                {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
                {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "So far."}},
            ],
        ),
    ],
)
def test_a_reply_is_seen_as_it_streams(project, api, chunks):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(20)
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        project.write("ditto.yaml", {"model": "lab/m", "providers": {"lab": {"base_url": url, "api": api}}})
        project.start("tasks: [{id: a, prompt: go}]")
        with server.accept()[0] as connection:
            body = "".join(f"data: {json.dumps(each)}\n\n" for each in chunks)
            connection.recv(65536)
            connection.sendall(f"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n{body}".encode())
            eventually(lambda: live(project) == {"reply": "So far."})


@pytest.mark.parametrize("secret", [SECRET, "pa55-w0rd", "postgres://ann:s3cr3t-pw-0192@db/shop"])
@pytest.mark.parametrize("encode", [str, lambda text: base64.encodebytes(text.encode()).decode()])
def test_a_growing_text_never_shows_what_the_whole_would_hide(secret, encode):
    masker = masker_of({"KEY": secret})
    for padding in range(45, 58):
        text = encode(f"{'. ' * 40:.{padding}}{secret} and on")
        whole = masker.mask(text)
        assert "***" in whole
        for length in range(len(text) + 1):
            assert whole.startswith(masker.mask_tail(text[:length], 1000).rstrip("*"))


def test_a_window_does_not_show_the_end_of_a_secret():
    masker = masker_of({"KEY": SECRET})
    text = "." * 500 + SECRET + "." * 100
    assert {masker.mask_tail(text, most).strip(".") for most in range(90, 140)} == {"", "***"}
