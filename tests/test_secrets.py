import base64
import json
import re
import sys
from urllib.parse import quote

import pytest
from support.servers import Response, Say, calling, shell, working, write
from support.stored import searchable

from ditto.data import digest

CANARY = "c4nary/s3cret+value=9 z"
KEY = "sk-canary-provider-key"


def everything_kept(project, model, *finished):
    stored = b"".join(
        searchable(path) for path in project.folder.rglob("*") if path.is_file() and path.name not in (".env", "copy")
    )
    printed = "".join(
        each.out + each.err for each in (*finished, project.ditto("logs", "r"), project.ditto("show", "r"))
    )
    return stored.decode(errors="replace") + printed + "".join(asked.body.decode() for asked in model.requests)


def test_a_canary_appears_nowhere(project, model, web):
    project.write(".env", f"TOKEN='{CANARY}'\nLAB_KEY={KEY}")
    project.write("copy", f"{CANARY} {KEY}")
    project.edit("    base_url", "    api_key_env: LAB_KEY\n    base_url", "ditto.yaml")
    web.answer = lambda asked: Response(
        f"{asked.path} {asked.headers['authorization']}", 500 if "fail" in asked.path else 200
    )
    model.answer = calling(("leak", {}), ("read_file", {"path": "copy"}))
    done = project.run(
        """
        on_failure: continue
        env: {T: "{{ secrets.TOKEN }}"}
        tools: {leak: {description: Leaks., run: echo $T}}
        agents: {x: {tools: [leak, read_file]}}
        defaults: {parallel: true}
        tasks:
          - {id: forms, run: 'echo "$T"; printf "me:$T" | base64; printf "$T" | base64 >&2', artifact: forms.txt, write: forms.txt}
          - {id: argv, run: [bash, -c, 'echo "$0" >&2; exit 1', "{{ secrets.TOKEN }}"]}
          - {id: held, run: [echo, "{{ secrets.TOKEN }}"], approval: true}
          - id: web
            for_each: [ok, fail]
            http: {url: "URL/{{ item }}/{{ secrets.TOKEN }}", query: {t: "{{ secrets.TOKEN }}"}, headers: {authorization: "{{ secrets.TOKEN }}"}}
          - {id: file, value: "{{ read('copy') }} {{ env.LAB_KEY }}"}
          - {id: fails, value: "{{ fail(read('copy')) }}"}
          - {id: ask, agent: x, prompt: "{{ read('copy') }}", dependencies: [forms]}
        """.replace("URL", web.url),
        *("--events", "events", "--log-level", "debug"),
    )
    project.ditto("approve", "r", "held")
    kept = everything_kept(project, model, done, resumed := project.resume())
    assert resumed.json["tasks"]["held"]["output"] == "***"
    assert web.requests[0].headers["authorization"] == CANARY
    for form in (CANARY, quote(CANARY, safe=""), "s3cret", base64.b64encode(CANARY.encode()).decode()[:20], KEY):
        assert form not in kept


def test_short_secrets_are_refused_and_short_keys_are_placeholders(project):
    workflow = "tasks: [{id: a, run: [echo, ollama, '{{ secrets.PIN }}']}]"
    assert "use env.PIN" in project.run(workflow, env={"PIN": "12345"}).err
    assert project.run(workflow, env={"PIN": "123456", "OLLAMA_API_KEY": "ollama"}).output == "ollama ***"


def test_a_secret_given_as_an_input_is_refused(project):
    done = project.run("inputs: {x: string}\ntasks: []", "-i", f"x={KEY}", env={"OPENAI_API_KEY": KEY})
    assert done.code == 2 and KEY not in done.err


LOGIN = """
    tasks:
      - {id: login, run: "echo login >> log; echo token-$(wc -l < log)-$((6 * 7))", secret: true}
      - {id: first, run: 'echo first >> log; echo "$T"', env: {T: "{{ tasks.login.output }}"}}
      - {id: ask, prompt: go, dependencies: [login]}
      - {id: second, run: 'test -e open && echo "$T" > copy', env: {T: "{{ tasks.login.output }}"}}
"""


def test_a_secret_output_is_never_stored_and_is_made_again(project, model):
    first = project.run(LOGIN)
    project.write("open", "")
    second = project.resume()
    assert (project.lines("log"), project.lines("copy"), model.prompts) == (
        ["login", "first", "login"],
        ["token-3-42"],
        ["go"],
    )
    assert second.json["tasks"]["login"]["output"] == second.json["tasks"]["first"]["output"] == "***"
    assert not re.search(r"token-\d", everything_kept(project, model, first, second))


@pytest.mark.parametrize(
    ("task", "said"),
    [
        ({"prompt": "{{ tasks.login.output }}"}, "is a secret"),
        ({"run": "true", "secret": True, "artifact": "x"}, "would store"),
    ],
)
def test_a_secret_output_goes_only_to_commands_and_requests(project, model, task, said):
    done = project.run(json.dumps({"tasks": [{"id": "login", "run": "true", "secret": True}, {"id": "b", **task}]}))
    assert done.code == 2 and said in done.err


def test_a_secret_task_that_fails_shows_nothing_of_what_it_printed(project, model):
    done = project.run("tasks: [{id: a, run: 'echo half-$((6 * 7)); exit 1', secret: true}]")
    assert done.code == 1 and "half-42" not in everything_kept(project, model, done)


RANDOM = "q7Zk2Vw9Xb4Nc8Rt5Ym3Lp6H"
BODY = base64.b64encode(bytes(range(100, 196))).decode()
PEM = f"-----BEGIN PRIVATE KEY-----\n{BODY[:64]}\n{BODY[64:]}\n-----END PRIVATE KEY-----"
HOOK = f"https://hooks.slack.com/services/T0A1B2C3D/B9Z8Y7X6W/{RANDOM}"
ACCOUNT = {
    "type": "service_account",
    "project_id": "orders-prod-481516",
    "private_key": PEM,
    "client_email": "deployer@orders-prod-481516.iam.gserviceaccount.com",
    "token_uri": "https://oauth2.googleapis.com/token",
}


def printed(project, secret, *texts):
    """What is recorded of each text, in a run with that secret."""
    project.write("texts.json", list(texts))
    script = "import json; print(*json.load(open('texts.json')), sep='\\0', end='')"
    task = {"id": "a", "run": [sys.executable, "-c", script], "env": {"S": "{{ secrets.S }}"}}
    return project.run(json.dumps({"tasks": [task]}), env={"S": secret}).output.split("\0")


@pytest.mark.parametrize(
    ("secret", "ordinary"),
    [
        (PEM, "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----"),
        (PEM.replace("\n", "\\n"), "-----BEGIN PRIVATE KEY-----\\n...\\n-----END PRIVATE KEY-----"),
        (HOOK, "Post to https://hooks.slack.com/services/T000/B000/XXXX"),
        (json.dumps(ACCOUNT, indent=2), json.dumps(ACCOUNT | {"private_key": "..."}, indent=2)),
        (f"https://api.example.com/v1/chat/completions?key={RANDOM}", "https://api.example.com/v1/chat/completions"),
        (f"postgres://app:{RANDOM}@db.example.com/orders?sslmode=require", "db.example.com/orders?sslmode=require"),
        ("postgres://postgres:postgres@localhost:5432/postgres", "image: postgres:17"),
        (f"Server=db.example.com;Database=inventory;Password={RANDOM}", "Server=db.example.com;Database=inventory"),
        (f"apiVersion: v1\ncurrent-context: production\ntoken: {RANDOM}", "current-context: production"),
        (f"sk-ant-api03-{RANDOM}", "Keys look like sk-ant-api03-… or sk-ant-api03-qxxxxxxx"),
        (f"AAAAAAAAAAAAAAAAAAAAA{RANDOM}", base64.b64encode(bytes(30)).decode()),
        (f"development-{RANDOM}", "a development-only setting"),
        ("пароль-от-базы-данных", quote("парк") + json.dumps("парк")),
    ],
)
def test_what_a_secret_shares_with_ordinary_text_is_left_alone(project, secret, ordinary):
    assert printed(project, secret, secret, ordinary) == ["***", ordinary]


@pytest.mark.parametrize(
    ("secret", "text", "recorded"),
    [
        (PEM, f"  {BODY[:64]}\n  {BODY[64:90]}", "  ***\n  ***"),
        (HOOK, f"Cannot POST {HOOK.removeprefix('https://hooks.slack.com')}", "Cannot POST ***"),
        ("https://ntfy.example/family-alerts-topic", "no topic family-alerts-topic", "no topic ***"),
        ("redis://:swordfish@cache:6379/0", "wrong password swordfish", "wrong password ***"),
        (RANDOM, f"{RANDOM[:12]} {RANDOM[5:20]} {RANDOM[:11]}", f"*** *** {RANDOM[:11]}"),
        (RANDOM, f"{RANDOM[:8]}… and …{RANDOM[-8:]}", "***… and …***"),
        (RANDOM * 3, base64.encodebytes(RANDOM.encode() * 3).decode() + "end", "***\nend"),
        ("hunter2!", base64.encodebytes(bytes(54) + b"hunter2!").decode() + "end", "A" * 72 + "***\nend"),
        ('it\'s "x"\\é', repr('it\'s "x"\\é'), "'***'"),
    ],
)
def test_parts_and_pieces_are_masked(project, secret, text, recorded):
    assert printed(project, secret, text) == [recorded]


def test_a_piece_is_found_wherever_it_is_in_a_long_text(project):
    texts = [f"{'é' * before}{RANDOM[3:15]}{'.' * (before % 9)}" for before in (*range(9), *range(2030, 2060))]
    project.write("texts.json", texts)
    workflow = "tasks: [{id: a, value: \"{{ load('texts.json') }}\"}]"
    assert project.run(workflow, env={"API_TOKEN": RANDOM}).output == [
        each.replace(RANDOM[3:15], "***") for each in texts
    ]


def test_inherited_credentials_are_masked_by_their_names(project):
    credentials = [
        "GITHUB_TOKEN",
        "APP_SECRET",
        "PGPASSWORD",
        "MYSQL_PWD",
        "MAPS_API_KEY",
        "SECRET_KEY_BASE",
        "STRIPE_KEY",
    ]
    others = [
        "SSH_AUTH_SOCK",
        "TOKEN_FILE",
        "SECRET_PATH",
        "OLDPWD",
        "TOKENIZER",
        "CACHE_KEY",
        "PUBLIC_API_KEY",
        "SECRET_NAME",
    ]
    env = {name: digest(name) for name in credentials + others}
    env |= {
        "SHORT_TOKEN": RANDOM[:11],
        "GOOGLE_APPLICATION_CREDENTIALS": "/etc/keys/a1b2c3.json",
        "SORT_KEY": "customer_name",
    }
    env["DITTO_IDEMPOTENCY_KEY"] = digest("outer run")
    project.write(".env", f"DB_PASSWORD={RANDOM[::-1]}")
    done = project.run(f"tasks: [{{id: a, run: 'env; cat .env; echo; echo OUTER={digest('outer run')}'}}]", env=env)
    shown = dict(line.split("=", 1) for line in done.output.splitlines())
    assert {name for name, value in shown.items() if "***" in value} == {*credentials, "DB_PASSWORD"}


def test_ordinary_words_in_a_secret_output_are_not_secrets(project):
    ordinary = {"token_type": "Bearer", "expires_in": 604800, "scope": "read:user repo", "region": "eu-west-1"}
    ordinary |= {"state": "active", "at": "2030-01-02T03:04:05Z", "token_uri": "https://example.com/oauth2/token"}
    private = {"access_token": RANDOM, "password": "swordfish", "pin": 493817, "extra": "zX81kQp0"}
    project.write("reply.json", {"data": [ordinary | private]})
    done = project.run("""
        tasks:
          - {id: login, run: cat reply.json, secret: true, schema: {type: object}}
          - {id: later, run: cat reply.json}
    """)
    assert json.loads(re.sub(r" \*\*\*", ' "***"', done.output)) == {"data": [ordinary | dict.fromkeys(private, "***")]}
    assert [each["result"].get("masked") for each in project.events("effect_finished")] == [None, ["tasks.login"]]


@pytest.mark.parametrize(
    "word", ["system", "stdout", "content", "result", "message", "failure", "object", "string", "changes", "arguments"]
)
def test_a_secret_that_is_one_of_dittos_own_words_breaks_nothing(project, model, web, word):
    project.write(f"src/{word}.txt", "old\n")

    def answer(asked):
        if asked.messages[-1]["role"] == "tool":
            return {"answer": "done"}
        return Say(calls=(shell("echo new > src/$(ls src)"), write("src/b.txt", "b"), ("list_files", {})))

    model.answer = answer
    done = project.run(
        """
        on_failure: continue
        agents: {coder: {role: Coder, tools: [shell, write_file, list_files]}}
        defaults: {parallel: true}
        tasks:
          - {id: say, run: 'echo "$S"', env: {S: "{{ secrets.S }}"}}
          - {id: get, http: {url: URL}}
          - {id: fail, run: no-such-program}
          - {id: fix, agent: coder, prompt: Go., write_scope: [src/], fields: {answer: string}, verify: [{run: "true"}]}
        """.replace("URL", web.url),
        env={"S": word},
    )
    assert done.failures == {"fail": "TASK_EXECUTION_FAILED"}, done.err
    assert [done.json["tasks"][name]["output"] for name in ("say", "get", "fix")] == [
        "***",
        {"ok": True},
        {"answer": "done"},
    ]
    assert (project.read(f"src/{word}.txt"), project.read("src/b.txt")) == ("new\n", "b")
    assert [message["role"] for message in model.requests[0].messages] == ["system", "user"]


@pytest.mark.parametrize(
    "calls",
    [
        [shell("echo more >> src/a.txt")],
        [shell("echo more >> src/a.txt"), shell("echo again >> src/a.txt")],
        [write("src/a.txt", "key: ***\nmore\n")],
        [shell('touch "src/$(cut -c 6- src/a.txt)"')],
    ],
)
def test_a_change_that_holds_a_secret_is_refused_by_name(project, model, calls):
    project.write("src/a.txt", f"key: {RANDOM}\n")
    model.answer = working(calls)
    done = project.run(
        "agents: {x: {tools: [shell, write_file]}}\ntasks: [{id: a, agent: x, prompt: Go., write_scope: [src/]}]",
        env={"DEPLOY_TOKEN": RANDOM},
    )
    assert done.code == 1 and "holds the secret DEPLOY_TOKEN" in done.err
    assert [path.read_text() for path in (project / "src").iterdir()] == [f"key: {RANDOM}\n"]
    assert RANDOM[:12] not in project.read(".ditto/runs/r/a.patch")


def test_a_secret_can_be_taken_out_of_a_file(project, model):
    project.write("src/a.txt", f"key: {RANDOM}\n")
    model.answer = working([write("src/a.txt", "key: $DEPLOY_TOKEN\n")])
    workflow = "agents: {x: {tools: [write_file]}}\ntasks: [{id: a, agent: x, prompt: Go., write_scope: [src/]}]"
    assert project.run(workflow, env={"DEPLOY_TOKEN": RANDOM}).code == 0
    assert project.read("src/a.txt") == "key: $DEPLOY_TOKEN\n"


def test_a_secret_that_markup_hid_is_masked_in_a_fetched_page(project, model, web):
    project.append("ditto.yaml", "network: {allow: [127.0.0.1]}\n")
    web.answer = lambda asked: Response("".join(f"&#{ord(c)};" for c in RANDOM), headers={"content-type": "text/html"})
    model.answer = calling(("fetch", {"url": web.url}))
    project.run("agents: {x: {tools: [fetch]}}\ntasks: [{id: a, agent: x, prompt: Go.}]", env={"API_TOKEN": RANDOM})
    assert model.requests[-1].last == "***"


@pytest.mark.parametrize("source", ["environment", ".env"])
def test_passwords_in_urls_and_prefixed_keys_are_masked_whatever_their_names(project, model, source):
    password = "Hx7made2upQ9pw"
    masked = {
        "DATABASE_URL": ("postgres://app:{}@db.invalid/app", password),
        "CACHE": ("redis://:{}@cache.invalid:6379", "made7up"),
        "BROKER": ("amqp://app:{}@mq.invalid", "Zk%40made!up4"),
        "JDBC": ("jdbc:postgresql://db.invalid/app?user=app&password={}", "Qw3made8upLm"),
        "PAYMENTS": ("{}", "sk_live_" + digest(1)),
        "LLM": ("{}", "sk-" + digest(2)),
        "CLONE_FROM": ("https://{}@git.invalid/repo", "ghp_" + digest(3)),
        "BOT": ("Bearer {}", "xoxb-" + digest(4)),
    }
    ordinary = {
        "DEV_DB": "postgres://postgres:postgres@localhost/app",
        "TEST_DB": "mysql://root:changeme@localhost/app",
        "SITE": "https://site.invalid:8443/a@b",
        "BRANCH": "sk-learn-experiments-2",
    }
    env = {name: form.format(secret) for name, (form, secret) in masked.items()} | ordinary
    env["NODES"] = f"nats://a:{digest(5)}@one.invalid,nats://a:{digest(6)}@two.invalid"
    if source == ".env":
        project.write(".env", "".join(f"{name}={value}\n" for name, value in env.items()))
    done = project.run(
        """
        tasks:
          - id: a
            run: test -e .env && cat .env || env; echo "ALONE=$(echo 'Zk@made' | tr -d '\\n')"'!up4 postgres changeme'
          - {id: b, run: 'echo "$URL" > copy', env: {URL: "{{ env.DATABASE_URL }}"}}
          - {id: c, prompt: "{{ tasks.a.output }} {{ env.DATABASE_URL }}"}
        output: "{{ tasks.a.output }}"
        """,
        env=env if source == "environment" else {},
    )
    shown = dict(line.split("=", 1) for line in done.output.splitlines())
    assert {name: shown[name] for name in masked} == {name: form.format("***") for name, (form, _) in masked.items()}
    assert {name: shown[name] for name in ordinary} == ordinary
    assert shown["NODES"] == "nats://a:***@one.invalid,nats://a:***@two.invalid"
    assert shown["ALONE"] == "*** postgres changeme"
    assert project.lines("copy") == [env["DATABASE_URL"]]
    assert password not in everything_kept(project, model, done)


@pytest.mark.parametrize(("secret", "shown"), [("zq81kfnw02mcx77a", "***"), ("zq81'kfnw 02mcx77a", "'***'")])
def test_a_masked_argument_is_quoted_only_if_the_secret_would_be(project, model, secret, shown):
    """Recordings made by release 0.1.0 have this wording in their keys."""
    done = project.run(
        """
        tasks:
          - {id: a, prompt: hello, repairs: 1, verify: [{run: [grep, -q, "{{ secrets.TOKEN }}"]}]}
        """,
        env={"TOKEN": secret},
    )
    assert f"Your work failed the check `grep -q {shown}`." in model.requests[-1].body.decode()
    assert "kfnw" not in everything_kept(project, model, done)
