"""What a model's code, and a command with a write scope, can and cannot reach, under each wall."""

import errno
import json
import os
import select
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.servers import Server, calling, shell, write
from support.walls import NOBODY, WALLS_AND_USERS, evidence, message, walled

from ditto.sandbox import kernel, landlock_wall, seccomp
from ditto.sandbox.policy import Place, Policy

KEPT = ("src/a.py", "src-old/b.py", "keep.txt", "../outside.txt")
AGENT = "{agents: {x: {tools: [shell]}}, tasks: [{id: a, agent: x, prompt: go, write_scope: [src/]}]}"


@pytest.fixture(params=WALLS_AND_USERS)
def box(request, project, model):
    with walled(project, model, request.param) as box:
        for name in KEPT:
            project.write(name, "original")
        yield box


def escapes(project):
    return [
        "echo x > src/../keep.txt",
        f"echo x > {project / '../outside.txt'}",
        f"ln -s {project / 'keep.txt'} src/link && (echo x > src/link; code=$?; rm src/link; exit $code)",
        "echo x > src-old/b.py",
        "bash -c 'setsid touch new.txt'; test -e new.txt",
        "rm keep.txt",
        "truncate -s 0 keep.txt",
    ]


def assert_untouched(project):
    assert {project.read(name) for name in KEPT} == {"original"}
    assert not (project / "new.txt").exists()


def failed(told):
    return ["(exit status" in each for each in told]


def test_only_changes_in_the_scope_are_kept(project, box):
    paths = ["keep.txt", "src/../keep.txt", "../outside.txt", "src-old/b.py", "src/out", "src/.git/config"]
    allowed = [shell('echo new > src/new.py; echo note > notes.md; echo t > "$TMPDIR/t"'), write("src/deep/x.py", "x")]
    (project / "src/out").symlink_to(project / "../outside.txt")
    attempts = [*map(shell, escapes(project)), shell(f"echo x > {project / 'keep.txt'}"), shell("cat keep.txt")]
    done = box.work(*allowed, *(write(path, "x") for path in paths), *attempts, write_scope=["src/", "notes.md"])
    assert box.told[:2] == ["(nothing)", "Wrote src/deep/x.py."]
    assert all("WRITE_SCOPE_VIOLATION" in each for each in box.told[2:8]), box.told
    assert "Changes to keep.txt were undone" in box.told[8] and box.told[-1] == "original"
    assert [project.read(name) for name in ("src/new.py", "notes.md", "src/deep/x.py")] == ["new\n", "note\n", "x"]
    assert "Some changes by a were outside the write scope" in done.err and evidence(done, "undone")
    assert_untouched(project)


def test_undoing_follows_no_link_that_the_code_has_left(project, box):
    project.write(".gitignore", "/src-old\n")
    box.sh("git init -q; git add -f src-old; mkdir ../elsewhere")
    elsewhere = (project / "../elsewhere").resolve()
    box.work(
        shell(f"rm -r src-old; ln -s {elsewhere} src-old; mkfifo src/.gitignore; touch src/new; chmod 000 src"),
        shell("cat src*/*.py"),
        write_scope="x/",
    )
    assert (box.told[1], list(elsewhere.iterdir())) == ("originaloriginal", [])


def test_a_command_with_a_scope_writes_only_there(project, web, box):
    scripts = [*escapes(project), "ln keep.txt src/hard", "mv keep.txt src/"]
    task = {"id": "a", "for_each": scripts, "run": ["bash", "-c", "{{ item }}"], "write_scope": ["src"]}
    trusted = f"echo $WORD > out/built; echo > /dev/tcp/127.0.0.1/{web.port}"
    tasks = [task, {"id": "b", "run": trusted, "write_scope": ["out/", "unused.txt"], "dependencies": []}]
    done = box.run({"on_failure": "continue", "tasks": tasks}, env={"WORD": "inherited"})
    assert {result["status"] for result in done.json["tasks"]["a"]["results"]} == {"failed"}
    assert (done.statuses["b"], project.read("out/built")) == ("completed", "inherited\n")
    assert not (project / "unused.txt").exists()
    assert_untouched(project)


def test_the_authors_command_in_a_copy_keeps_its_home_and_network(project, web, box):
    (box.home / "settings").write_text("mine\n")
    script = f"cat ~/settings > src/a.py; echo > /dev/tcp/127.0.0.1/{web.port}; ! touch ~/new; touch new.txt"
    done = box.run({"tasks": [{"id": "a", "run": script, "write_scope": "src/", "verify": [{"run": "cat src/a.py"}]}]})
    assert (done.code, project.read("src/a.py"), (project / "new.txt").exists()) == (0, "mine\n", False), done.err


def test_a_models_code_reads_no_secret_and_reaches_no_server(project, web, box):
    names = [".env", "src/.env.local", ".npmrc", "../home/.pgpass", "../home/.codex/auth.json", "../other/.env"]
    for name in (*names, "../home/.codex/bin/tool", "../home/notes.txt"):
        project.write(name, "A=private")
    scripts = [
        *(f"cat {(project / name).resolve()}" for name in names),
        *(f"cat {name}" for name in (*names[:3], "~/.pgpass", "~/notes.txt", f"{box.home}/notes.txt")),
        f"cat {project / '.ditto/journal.db'}",
        f"cat /proc/{os.getpid()}/environ",
        f"echo > /dev/tcp/127.0.0.1/{web.port}",
    ]
    env = {"DEPLOY": "private", "PATH": f"{box.home}/.codex/bin:{box.home}:{project.env['PATH']}"}
    done = box.work(shell("env; cat /proc/*/environ; true"), *map(shell, scripts), env=env)
    assert "PATH=" in box.told[0] and all(failed(box.told[1:])), box.told
    assert "private" not in done.output


def test_a_models_code_cannot_reach_a_terminal(box):
    outer, inner = os.openpty()
    name = os.ttyname(inner)
    if box.is_nobody:
        os.chown(name, NOBODY, NOBODY)
    box.work(shell(f"echo hello > {name}"), shell("echo hello > /dev/tty"))
    assert failed(box.told) == [True, True] and not select.select([outer], [], [], 0)[0]
    os.close(outer)
    os.close(inner)


def test_bubblewrap_guards_modes_and_gives_a_private_loopback(project, box):
    key = project.write("../home/.ssh/id", "key")
    key.chmod(0o600)
    serve = "import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
    done = box.work(shell(f"chmod 644 {key.resolve()}"), verify=[{"run": f'python3 -c "{serve}" 2>&1 | sed 1d'}])
    if box.has_mounts:
        assert (done.code, key.stat().st_mode & 0o777) == (0, 0o600)
    else:
        assert "install bubblewrap for a private loopback, or set `sandbox.network: true`" in message(done)


def test_toolchains_on_path_are_readable_with_their_libraries(project, box):
    project.write("../home/sdk/lib/greeting", "hello\n")
    project.write("../home/apps/tool/lib/word", "world\n")
    project.write("../home/sdk/bin/greet", '#!/bin/sh\ncat "$(dirname "$0")/../lib/greeting"\n').chmod(0o755)
    project.write("../home/apps/tool/bin/tool", "#!/bin/sh\ncat ~/apps/tool/lib/word\n").chmod(0o755)
    project.write("../home/.local/share/keyring", "private")
    box.sh("mkdir ~/.local/bin ~/.local/lib; ln -s ~/apps/tool/bin/tool ~/.local/bin/")
    env = {"PATH": f"{box.home}/sdk/bin:{box.home}/.local/bin:{project.env['PATH']}"}
    box.work(shell("greet; tool"), shell("cat ~/.local/share/keyring"), shell("touch ~/sdk/lib/new"), env=env)
    assert (box.told[0], failed(box.told[1:])) == ("hello\nworld\n", [True, True])


def test_what_is_granted_is_reached_by_the_agent_and_its_checks(project, web, box):
    project.write("../home/data/rows.csv", "a,b\n")
    project.write(".env.test", "MODE=test\n")
    grant = {"network": True, "env": {"T": "{{ secrets.TOKEN }}"}, "writable": "~/cache/"}
    script = f"echo > /dev/tcp/127.0.0.1/{web.port} && echo $T >> ~/cache/t && cat ~/data/rows.csv .env.test"
    grant["readable"] = ["~/data", ".env.test"]
    done = box.work(shell(script), sandbox=grant, verify=[{"run": script}], env={"TOKEN": "let-me-in"})
    assert (done.code, box.told) == (0, ["a,b\nMODE=test\n"]), done.err
    assert (box.home / "cache/t").read_text() == "let-me-in\n" * 2


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ("cat ~/data/rows.csv", "~/data/rows.csv is outside the sandbox; `sandbox.readable`"),
        ("cat .env.test", ".env.test may hold credentials, so commands do not see it; `sandbox.readable`"),
        ("touch ~/go/pkg/new", "~/go/pkg/new is read-only in the sandbox; `sandbox.writable`"),
    ],
)
def test_a_denial_names_the_key_that_would_grant_it(project, box, script, advice):
    for name in ("../home/data/rows.csv", "../home/go/pkg/old", ".env.test"):
        project.write(name, "")
    done = box.work(shell(script), verify=[{"run": script}])
    assert advice in message(done) and "sandbox." not in box.told[0]


def test_a_list_of_hosts_lets_only_those_through(project, model, web, box):
    with Server() as other:
        fetch = "python3 -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).status)'"
        tunnel = """python3 -c 'import http.client as h, os, sys
c = h.HTTPConnection(os.environ["https_proxy"][7:]); c.set_tunnel(sys.argv[1]); c.request("GET", "/"); print(c.getresponse().status)'"""
        scripts = [
            each.format(port)
            for port in (web.port, other.port)
            for each in (
                fetch + " http://localhost:{}",
                f"no_proxy= {fetch} http://localhost:{{}}",
                tunnel + " localhost:{}",
            )
        ]
        grant = {"network": [f"localhost:{web.port}"]}
        if not box.has_mounts:
            done = box.run(
                {
                    "agents": {"x": {"tools": ["shell"], "sandbox": grant}},
                    "tasks": [{"id": "a", "agent": "x", "prompt": "go"}],
                }
            )
            assert (done.code, model.requests) == (2, []) and "`sandbox.network` needs bubblewrap" in done.err
            return
        done = box.work(*map(shell, scripts), sandbox=grant)
        assert (box.told[:3], failed(box.told[3:])) == (["200\n"] * 3, [True] * 3), box.told
        assert (len(web.requests), other.requests) == (3, [])
        assert f"localhost:{other.port} is not in `sandbox.network`" in [
            each["text"] for each in evidence(done, "denial")
        ]


def test_a_listed_host_is_reached_through_the_runners_own_proxy(project, model):
    with socket.create_server(("127.0.0.1", 0)) as upstream, ThreadPoolExecutor(1) as thread:

        def serve():
            with upstream.accept()[0] as connection:
                asked = connection.recv(1000)
                connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                request = connection.recv(1000)
                connection.sendall(b"HTTP/1.0 200 OK\r\n\r\nhello")
                return asked.split(b"\r\n")[0], request.split(b"\r\n")[0]

        upstream.settimeout(30)
        seen = thread.submit(serve)
        fetch = "python3 -c 'import urllib.request as r; print(r.urlopen(\"http://%s/x\").read())' 2>&1 | tail -1"
        model.answer = calling(shell(fetch % "a.example.test"), shell(fetch % "example.test.other.test"))
        workflow = AGENT.replace("[shell]", "[shell], sandbox: {network: ['*.example.test']}")
        done = project.run(workflow, env={"HTTP_PROXY": f"http://127.0.0.1:{upstream.getsockname()[1]}"})
        assert json.loads(done.output) == ["b'hello'\n", "urllib.error.HTTPError: HTTP Error 403: Forbidden\n"]
        assert seen.result() == (b"CONNECT a.example.test:80 HTTP/1.1", b"GET /x HTTP/1.1")


def test_checks_and_declared_tools_of_a_writing_agent_are_confined_too(web, box):
    probe = f'echo "$PLAIN $HIDDEN"; ! (echo > /dev/tcp/127.0.0.1/{web.port}) 2> /dev/null'
    top = {
        "env": {"PLAIN": "plain", "HIDDEN": "{{ secrets.TOKEN }}"},
        "tools": {"probe": {"description": "Probes.", "run": probe}},
    }
    done = box.work(("probe", {}), tools=["probe"], top=top, verify=[{"run": probe}], env={"TOKEN": "private"})
    assert [entry["output"] for entry in done.json["tasks"]["a"]["evidence"]] == ["plain \n"] * 2 and done.code == 0


@pytest.mark.parametrize("link", ["ln -s /etc/hostname src/link", "ln -s ../../outside src/link"])
def test_a_link_that_leads_out_is_never_applied(project, model, link):
    model.answer = calling(shell(f"mkdir src; touch src/new.py; {link}"))
    assert project.run(AGENT).failures == {"a": "WRITE_SCOPE_VIOLATION"}
    assert not (project / "src").exists()


def hide_landlock():
    kernel.forgo_new_privileges()
    seccomp.deny([seccomp.Denial(444, errno.ENOSYS)])


def with_bubblewrap(project, script):
    project.write("../bin/bwrap", f"#!/bin/bash\n{script}\n").chmod(0o755)
    return {"PATH": f"{(project / '../bin').resolve()}:{project.env['PATH']}"}


def test_without_the_kernels_help_nothing_starts(project, model):
    model.answer = calling(shell("mkdir src; echo x > src/new.py"))
    blocked = with_bubblewrap(project, "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1")
    refused = project.run(AGENT, setup=hide_landlock, env=blocked)
    assert (refused.code, model.requests) == (2, [])
    assert "no Landlock" in refused.err and "No permissions to create a new namespace" in refused.err
    project.append("ditto.yaml", "sandbox: bubblewrap")
    assert "asks for bubblewrap" in project.run(AGENT, env=blocked).err
    project.edit("sandbox: bubblewrap", "sandbox: false", "ditto.yaml")
    assert (project.run(AGENT, setup=hide_landlock, env=blocked).code, project.read("src/new.py")) == (0, "x\n")


def test_bubblewrap_alone_confines_a_command_in_place(project):
    done = project.run("tasks: [{id: a, run: 'touch out/in; ! touch out.txt', write_scope: out/}]", setup=hide_landlock)
    assert (done.code, (project / "out/in").exists(), (project / "out.txt").exists()) == (0, True, False), done.err


def test_a_sandbox_that_fails_to_start_is_not_a_check_that_fails_as_hoped(project):
    real = subprocess.check_output(["which", "bwrap"], text=True).strip()
    env = with_bubblewrap(project, f'[[ "$*" = *breaker* ]] && exec {real} --bind /missing /x true; exec {real} "$@"')
    done = project.run("tasks: [{id: a, run: 'true', write_scope: ./, verify: [{run: [breaker], exit: 1}]}]", env=env)
    assert done.failures == {"a": "TOOL_FAILED"} and "the sandbox did not start" in message(done)


def test_a_bubblewrap_without_overlays_gets_copies(project, model):
    real = subprocess.check_output(["which", "bwrap"], text=True).strip()
    for number in range(1100):
        project.write(f"node_modules/{number}", "x")
    model.answer = calling(shell("ls node_modules | wc -l; rm -r node_modules"))
    done = project.run(AGENT, env=with_bubblewrap(project, f'[[ "$*" = *--overlay* ]] && exit 1; exec {real} "$@"'))
    assert (json.loads(done.output), len(os.listdir(project / "node_modules"))) == (["1100\n"], 1100)


@pytest.mark.parametrize("how", ["os.truncate(path, 0)", "os.open(path, os.O_RDONLY | os.O_TRUNC)", "open(path, 'w')"])
def test_the_first_landlock_version_is_enough(tmp_path, how):
    (tmp_path / "keep").write_text("original")
    command = [sys.executable, "-c", f"import os; path = {str(tmp_path / 'keep')!r}; print(open(path).read()); {how}"]
    read_only = Policy((Place(tmp_path.parents[-1]),))
    done = landlock_wall.confined(read_only, lambda: subprocess.run(command, capture_output=True, text=True), abi=1)
    assert (done.stdout, "PermissionError" in done.stderr) == ("original\n", True)
    assert (tmp_path / "keep").read_text() == "original"
