"""Plants secrets of many shapes, passes them through ordinary commands and errors, and looks for them everywhere.

DITTO_TEST_SEEDS=50 tries more seeds.
"""

import base64
import json
import os
import random
import string
import sys
import textwrap
from dataclasses import dataclass
from urllib.parse import quote, unquote

import pytest
from support.servers import Response, Say
from support.stored import searchable

SEEDS = range(int(os.environ.get("DITTO_TEST_SEEDS", "1")))
SOURCES = ("declared", "provider key", "inherited", "dotenv", "output")
MARKER = "an-ordinary-marker"  # no secret, so finding it shows that a place is really searched


@dataclass
class Secret:
    value: str
    private: list  # the parts of the value that must not be found


def noise(rng, length, alphabet=string.ascii_letters + string.digits):
    return "".join(rng.choices(alphabet, k=length))


def token(rng):
    private = noise(rng, rng.randint(20, 90))
    return Secret(rng.choice(["", "ghp_", "sk-ant-api03-", "github_pat_11A", "xoxb-"]) + private, [private])


def password(rng):
    oddities = ["'", '"', "\\", " ", "é", "密", "$", "&", "/", "+", "%", "<", "😀"]
    value = "".join(noise(rng, rng.randint(2, 9)) + each for each in rng.sample(oddities, 8)) + noise(rng, 4)
    return Secret(value, [value])


def pem(rng):
    lines = textwrap.wrap(base64.b64encode(rng.randbytes(rng.randint(150, 400))).decode(), 64)
    return Secret("\n".join(["-----BEGIN PRIVATE KEY-----", *lines, "-----END PRIVATE KEY-----"]), lines)


def credentials_file(rng):
    key, key_id, phrase = pem(rng), noise(rng, 40, "0123456789abcdef"), password(rng)
    fields = {"type": "service_account", "private_key_id": key_id, "private_key": key.value, "password": phrase.value}
    return Secret(json.dumps(fields, indent=rng.choice([None, 2])), [key_id, *key.private, phrase.value])


def url(rng):
    private = noise(rng, rng.randint(20, 40))
    shapes = [
        "https://hooks.example.com/services/T0A1B2C3D/B9Z8Y7X6W/{}",
        "https://api.example.com/v1/report?format=json&sig={}",
        "https://deploy:{}@git.example.com/team/repo.git",
        "postgres://app:{}@db.example.com:5432/orders?sslmode=require",
    ]
    return Secret(rng.choice(shapes).format(private), [private])


def connection_string(rng):
    private = noise(rng, rng.randint(16, 40), string.ascii_letters + string.digits + "+/")
    shapes = [
        "Server=db.example.com;Database=orders;User Id=app;Password={};",
        "DefaultEndpointsProtocol=https;AccountName=files;AccountKey={}==;EndpointSuffix=core.example.net",
        "host=db.example.com user=app password={} dbname=orders",
        "[default]\nregion = eu-west-1\naws_secret_access_key = {}",
    ]
    return Secret(rng.choice(shapes).format(private), [private])


SHAPES = (token, password, pem, credentials_file, url, connection_string)

PYTHON = """
import json, os, sys, urllib.parse
s = os.environ["S"]
print(repr(s), ascii(s), s.encode(), [s[3:]], json.dumps({"s": s}), json.dumps(s, ensure_ascii=False))
print(json.dumps(json.dumps(s)), urllib.parse.quote(s), urllib.parse.urlencode({"s": s}))
parts = urllib.parse.urlsplit(s if "://" in s else "")
print(parts.path, parts.query, parts.password)
if s.startswith("{"):
    print(json.dumps(json.loads(s), indent=4, sort_keys=True), json.loads(s), *json.loads(s).values())
try:
    int(s)
except ValueError as error:
    raise SystemExit(repr(KeyError(s)) + str(error))
"""


def tasks_that_spill(rng, web, reference):
    """The secret is in $S and in held.txt."""

    def cut():
        return rng.randint(14, 120)

    commands = [
        'echo "$S"; echo $S; printf "%s" "$S" >&2; env; cat held.txt',
        "sed 's/^/    /' held.txt; sed -n 2p held.txt; nl held.txt; grep -n . held.txt",
        'base64 held.txt; printf "me:%s" "$S" | base64; printf "%s" "$S" | base64 -w0; base64 held.txt | sed "s/^/  /"',
        f"head -c {cut()} held.txt; echo; tail -c {cut()} held.txt; echo; cut -c {cut()}- held.txt",
        'set -x; test "$S" = other',
        f'printf "%{300 - cut()}s%s" "" "$S" | tr " " . >&2; exit 3',
        [sys.executable, "-c", PYTHON],
    ]
    templates = [
        "read('held.txt') | int",
        "read('held.txt').field",
        f"read('held.txt') | truncate({cut()}, true)",
        "read('held.txt') | tojson",
        "read('held.txt') | indent(4)",
        f"fail('.' * {400 - cut()} ~ read('held.txt'))",
        "read(read('held.txt'))",
        "{'a': 1}[read('held.txt')]",
    ]
    echoed = {"url": f"{web.url}/{{{{ {reference} }}}}", "query": {"q": f"{{{{ {reference} }}}}"}}
    return [
        *({"run": command} for command in commands),
        *({"value": f"{{{{ {template} }}}}"} for template in templates),
        {"for_each": "{{ read('held.txt') }}", "value": 1},
        {"http": echoed | {"json": {"s": f"{{{{ {reference} }}}}"}}},
        {"http": echoed, "artifact": "echo.txt"},
        {"run": "cat held.txt", "fields": {"a": "string"}},
        {"value": {"a": "{{ '.' * 80 ~ read('held.txt') ~ '.' * 300 }}"}, "fields": {"a": "integer"}},
        {"run": "echo made", "verify": [{"run": f"cat held.txt; printf '%{600 - cut()}s' .; false"}]},
        {"run": "true", "cleanup": {"run": "cat held.txt >&2; exit 1"}},
        {"run": "sed 's/^/  /' held.txt > out/kept.txt", "write_scope": ["out/"]},
        {"run": "cp held.txt out/refused.txt", "write_scope": ["out/"], "verify": [{"run": "false"}]},
        {"prompt": "Quote this: {{ read('held.txt') }}"},
        {"prompt": "Refuse this.", "context": []},
        {"prompt": "Use your tools.", "agent": "reader"},
        {"prompt": "Copy the file.", "agent": "reader", "write_scope": ["out/"]},
        {"run": "cat held.txt", "write": "out/printed.txt"},
        {"value": "{{ read('held.txt') }}", "write": "out/read.txt"},
        {"run": ["echo", MARKER], "write": "out/marker.txt"},
        {"prompt": MARKER},
        {"run": f"echo {MARKER} >&2; false"},
    ]


def answering(secret):
    def answer(asked):
        results = [message["content"] for message in asked.messages if message["role"] == "tool"]
        if "Refuse this." in asked.prompt:
            return Response({"error": {"message": "." * 470 + secret.value}}, 400)
        if "Use your tools." in asked.prompt and not results:
            searches = [("search_files", {"text": letter}) for letter in "ae"]
            return Say(calls=(("read_file", {"path": "held.txt"}), ("spill", {}), *searches))
        if "Copy the file." in asked.prompt and not results:
            return Say(calls=(("read_file", {"path": "old/settings.txt"}),))
        if "Copy the file." in asked.prompt and len(results) == 1:
            return Say(calls=(("write_file", {"path": "out/settings.txt", "content": results[0] + "more\n"}),))
        return asked.last

    return answer


def traces_of(secret):
    """Each 12 private characters in a row, as they are and as they might be stored."""
    runs = {part[start : start + 12] for part in secret.private for start in range(len(part) - 11)}
    for run in runs:
        escaped = json.dumps(run)[1:-1]
        yield from (run, escaped, json.dumps(escaped)[1:-1], json.dumps(run, ensure_ascii=False)[1:-1])
        yield from (repr(run)[1:-1], quote(run, safe=""), base64.b64encode(run.encode()).decode())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", SEEDS)
def test_no_piece_of_a_secret_is_kept_shown_or_sent(project, model, web, tmp_path, seed, shape):
    rng = random.Random(f"{seed} {shape.__name__}")
    secret, source = shape(rng), SOURCES[(seed + SHAPES.index(shape)) % len(SOURCES)]
    name = {"declared": "PLANTED", "provider key": "MISTRAL_API_KEY"}.get(source, "DEPLOY_TOKEN")
    reference = {"declared": f"secrets.{name}", "output": "tasks.login.output"}.get(source, f"env.{name}")
    env = {} if source in ("dotenv", "output") else {name: secret.value}
    if source == "dotenv":
        project.write(".env", f"{name}={json.dumps(secret.value, ensure_ascii=False)}".encode())
    project.write("held.txt", secret.value.encode())
    project.write("long.txt", ("a" * rng.randint(200, 290) + secret.value).encode())
    for folder in ("old", "out"):
        project.write(f"{folder}/settings.txt", f"key: {secret.value}\n".encode())
    model.answer = answering(secret)
    web.answer = lambda asked: Response(
        f"{'.' * 250} {unquote(asked.path)} {asked.path} {asked.body.decode()}", 404 if asked.body else 200
    )
    spills = [
        {"id": f"t{index}", "dependencies": ["login"]}
        | ({"env": {"S": f"{{{{ {reference} }}}}"}} if "run" in task else {})
        | task
        for index, task in enumerate(tasks_that_spill(rng, web, reference))
    ]
    workflow = {
        "on_failure": "continue",
        "tools": {"spill": {"description": "Spills.", "run": "head -c 70 held.txt; base64 held.txt; false"}},
        "agents": {"reader": {"tools": ["read_file", "search_files", "write_file", "spill"]}},
        "tasks": [
            {"id": "login", **({"run": "cat held.txt", "secret": True} if source == "output" else {"run": "true"})},
            *spills,
            # The write-ahead log is gone once the runner exits.
            {
                "id": "last",
                "run": "cp .ditto/journal.db-wal ../wal; cat held.txt >&2; exit 75",
                "join": "settled",
                "dependencies": [each["id"] for each in spills],
            },
        ],
    }
    flags = ("--record", "--events", tmp_path / "events", "--junit", tmp_path / "junit", "--log-level", "debug")
    done = project.run(json.dumps(workflow), *flags, env=env)
    project.ditto("show", "r", "--html", tmp_path / "page")
    places = {
        "state folder": b"".join(searchable(path) for path in (project / ".ditto").rglob("*") if path.is_file()),
        "recording": b"".join(path.read_bytes() for path in project.folder.glob("w.*") if path.name != "w.yaml"),
        "stdout": done.raw,
        "stderr": done.err.encode(),
        "model requests": b"".join(asked.body for asked in model.requests),
        **{name: (tmp_path / name).read_bytes() for name in ("wal", "events", "junit", "page")},
    }

    traces = {trace.encode() for trace in traces_of(secret)}
    assert [place for place, content in places.items() if MARKER.encode() not in content] == []
    assert leaks(places, traces) == {}
    assert [path.name for path in (project / "out").iterdir() if b"***" in path.read_bytes()] == []


def leaks(places, traces):
    """For each place that has one, a trace and what is around it."""
    found = {}
    for place, content in places.items():
        if starts := [start for trace in traces if (start := content.find(trace)) >= 0]:
            found[place] = content[max(0, min(starts) - 150) : min(starts) + 60]
    return found
