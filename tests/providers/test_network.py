"""Proxies and certificate authorities."""

import json
import socket
import ssl
from contextlib import suppress
from threading import Thread

import pytest
import trustme
from support.servers import Model

from ditto.network.proxies import proxy_for

ASK = "tasks: [{id: a, prompt: hi}]"
# A name for loopback that ditto does not exempt from proxies.
HOST = "127.1"


@pytest.fixture
def proxy():
    with Model() as server:
        yield server


def point(project, url):
    project.write("ditto.yaml", {"model": "lab/m", "providers": {"lab": {"base_url": f"{url}/v1"}}})


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
def test_a_proxy_is_used_unless_the_host_is_exempt(project, model, proxy, variable):
    env = {variable: proxy.url.replace("//", "//me:pw@")}
    assert project.run(ASK, "--run-id", "loopback", env=env).code == 0
    point(project, f"http://{HOST}:{model.port}")
    assert project.run(ASK, "--run-id", "exempt", env=env | {"NO_PROXY": f"example.org, {HOST}"}).code == 0
    assert (len(model.requests), proxy.requests) == (2, [])
    assert project.run(ASK, env=env).code == 0
    (asked,) = proxy.requests
    assert asked.path == f"http://{HOST}:{model.port}/v1/chat/completions"
    assert asked.headers["proxy-authorization"] == "Basic bWU6cHc="


@pytest.mark.parametrize(
    ("exemption", "exempt", "proxied"),
    [
        ("10.0.0.0/8", "10.1.2.3", "11.1.2.3"),
        ("fd00::/8", "fd00::7", "fe80::7"),
        ("[fd00::7]:443", "fd00::7", "fd00::8"),
        ("192.168.*", "192.168.0.9", "192.169.0.9"),
        ("*.Corp.Example", "ai.eu.corp.example", "notcorp.example"),
        (".corp.example", "corp.example", "corp.example.org"),
        ("a.example:80 b.example:443", "b.example", "a.example"),
    ],
)
def test_the_forms_of_no_proxy(exemption, exempt, proxied):
    variables = {"HTTPS_PROXY": "proxy.example:3128", "NO_PROXY": f"other.example,{exemption}"}
    assert [proxy_for("https", host, 443, variables) for host in (exempt, proxied)] == [
        None,
        "http://proxy.example:3128",
    ]


def test_a_proxy_may_be_named_outside_the_environment(caller, model, proxy):
    caller.clock = None
    caller.add("lab", model, base_url=f"http://{HOST}:{model.port}/v1")
    caller.variables["http_proxy"] = f"127.0.0.1:{proxy.port}"
    assert caller.ask()["text"] == "re: hi"
    assert (len(proxy.requests), model.requests) == (1, [])


@pytest.mark.parametrize("address", ["ftp://127.0.0.1", "http://127.0.0.1:port"])
def test_a_bad_proxy_is_explained(project, model, address):
    point(project, f"http://{HOST}:{model.port}")
    assert "check the proxy" in project.run(ASK, env={"HTTP_PROXY": address}).err


@pytest.fixture
def authority(project, model):
    """Puts the model behind TLS, and gives the file of the authority that vouches for it."""
    issuer, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert("127.0.0.1").configure_cert(context)
    with context.wrap_socket(socket.create_server(("127.0.0.1", 0)), server_side=True) as listener:

        def serve_once():
            with suppress(OSError):  # a client that does not trust us hangs up
                model._server.process_request(*listener.accept())

        Thread(target=serve_once, daemon=True).start()
        point(project, f"https://127.0.0.1:{listener.getsockname()[1]}")
        for variable in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
            project.env.pop(variable, None)
        yield str(project.write("ca.pem", issuer.cert_pem.bytes()))


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_a_private_authority_can_be_trusted(project, authority, variable):
    assert project.run(ASK, env={variable: authority}).output == "re: hi"


def test_an_authority_may_be_named_in_the_env_file(project, authority):
    for variable in ("SSL_CERT_DIR", "CURL_CA_BUNDLE"):
        project.env.pop(variable, None)
    project.write(".env", f"CURL_CA_BUNDLE={authority}")
    assert project.run(ASK).output == "re: hi"


def test_the_systems_authorities_are_trusted(project, authority, caller, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", authority)  # moves OpenSSL's own store; the caller's variables do not have it
    caller.clock, caller.model, caller.config = None, "lab/m", json.loads(project.read("ditto.yaml"))
    assert caller.ask()["text"] == "re: hi"


def test_an_unknown_authority_is_refused_at_once(project, model, authority):
    assert "is not trusted; SSL_CERT_FILE" in project.run(ASK).err
    assert (len(project.events("call_failed")), model.requests) == (1, [])


def test_a_missing_authority_file_is_explained(project, authority):
    assert "certificate variables" in project.run(ASK, env={"SSL_CERT_FILE": "nowhere.pem"}).err
