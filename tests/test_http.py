"""The `http` kind, and the allowlist."""

import json

import pytest
from support.servers import DROP, Response, Server


def request(project, *arguments, env=None, **keys):
    workflow = {"inputs": {"x": {"default": ""}}, "tasks": [{"id": "a", "http": keys}]}
    return project.run(json.dumps(workflow), *arguments, env=env)


def test_what_is_sent_and_what_comes_back(project, web):
    web.script(Response({"id": 7}, 201, {"x-left": "9"}), Response("plain", 404))
    done = project.run(f"""
        tasks:
          - id: post
            http: {{url: "{web.url}/p?a=1", query: {{q: "x&y"}}, headers: {{X-Version: 1.10}}, json: {{n: "{{{{ 1 + 1 }}}}"}}}}
          - id: get
            http: {{url: "{web.url}/{{{{ tasks.post.output.id }}}}", status: [200, 404]}}
        output: ["{{{{ tasks.post.http_status }}}}", "{{{{ tasks.post.headers['x-left'] }}}}", "{{{{ tasks.get.output }}}}"]
    """)
    post, get = web.requests
    assert (post.method, post.path, post.json, post.headers["x-version"]) == (
        "POST",
        "/p?a=1&q=x%26y",
        {"n": 2},
        "1.10",
    )
    assert (get.method, get.path, done.output) == ("GET", "/7", [201, "9", "plain"])


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (Response("no such thing", 404), "HTTP 404 from 127.0.0.1: no such thing"),
        (DROP, "broke"),
        (Response("half of it", cut_after=4), "broke"),
        (Response("{", headers={"content-type": "application/json"}), "expected JSON"),
        (Response("", 302, {"location": "/again"}), "redirects"),
    ],
)
def test_how_a_request_fails(project, web, answer, said):
    web.script(answer)
    done = request(project, url=web.url)
    assert done.code == 1 and said in done.json["failures"][0]["message"]


def test_data_cannot_add_a_header(project, web):
    done = request(project, "-i", "x=a\r\nx-admin: 1", url=web.url, headers={"x-note": "{{ inputs.x }}"})
    assert (done.code, web.requests) == (1, [])


@pytest.mark.parametrize(
    "form", ["{{ inputs.x }}", "http://127.0.0.1{{ inputs.x[16:] }}/", "{{ env.SCHEME }}{{ inputs.x[7:] }}"]
)
def test_a_host_from_data_must_be_allowed(project, web, form):
    options = {"url": form, "env": {"SCHEME": "http://"}}
    assert request(project, "-i", f"x={web.url}", **options).failures == {"a": "HOST_NOT_ALLOWED"}
    assert not web.requests
    project.write("ditto.yaml", "network: {allow: ['127.0.0.*']}")
    assert request(project, "-i", f"x={web.url}", **options).output == {"ok": True}


def test_a_host_from_the_environment_is_the_authors_choice(project, web):
    assert request(project, "-i", "x=1", url="{{ env.API }}/v/{{ inputs.x }}", env={"API": web.url}).code == 0


def test_a_redirect_needs_the_allowlist_and_carries_no_credentials(project, web):
    with Server() as other:
        web.answer = lambda asked: Response("", 307, {"location": "/moved" if asked.path == "/" else other.url})
        keys = {"url": web.url, "headers": {"authorization": "a", "x-api-key": "k", "accept": "text/plain"}}
        assert (request(project, **keys).failures, other.requests) == ({"a": "HOST_NOT_ALLOWED"}, [])
        assert web.requests[1].headers["authorization"] == "a"
        project.write("ditto.yaml", f"network: {{allow: ['127.0.0.1:{other.port}']}}")
        assert request(project, **keys).code == 0
        assert other.requests[0].headers.keys() & {"authorization", "x-api-key", "accept"} == {"accept"}


def test_a_post_is_never_turned_into_a_get(project, web):
    web.script(Response("", 301, {"location": "/new"}), Response("welcome"))
    assert (request(project, url=web.url, json={}).code, len(web.requests)) == (1, 1)


LATIN_XML = '<?xml version="1.0" encoding="ISO-8859-1"?><a>Região</a>'


@pytest.mark.parametrize(
    ("content_type", "content"),
    [
        ("image/png", bytes(range(256))),
        ("application/pdf; charset=ISO-8859-1", b"\xff\xfe%PDF\r\n\xe9"),
        ("text/csv", "\ufeffa\r\né\r\n".encode()),
        ("text/plain", "é".encode("cp1252")),
        ("application/xml", LATIN_XML.encode("latin-1")),
    ],
)
def test_a_download_is_written_exactly(project, web, content_type, content):
    web.script(Response(content, headers={"content-type": content_type}))
    assert project.run(f"tasks: [{{id: a, http: {{url: '{web.url}'}}, write: saved.bin}}]").code == 0
    assert (project / "saved.bin").read_bytes() == content


@pytest.mark.parametrize(
    ("content_type", "text", "encoding"),
    [
        ("application/rss+xml", LATIN_XML, "latin-1"),
        ("text/html", "<meta charset=windows-1252>€", "cp1252"),
        ("text/plain; charset=Shift_JIS", "日本", "shift_jis"),
        ("text/plain", "Região", "utf-16"),
    ],
)
def test_a_reply_is_read_in_the_encoding_that_it_declares(project, web, content_type, text, encoding):
    web.script(Response(text.encode(encoding), headers={"content-type": content_type}))
    assert request(project, url=web.url).output == text


def test_bytes_that_are_not_text_are_not_sent_to_a_model(project, model):
    done = project.run("tasks: [{id: a, run: printf 'caf\\351'}, {id: b, prompt: 'Spell {{ tasks.a.output }}'}]")
    assert (done.failures, model.requests) == ({"b": "INVALID_SOURCE"}, [])
    assert "not UTF-8, near 'Spell caf?'" in done.err
