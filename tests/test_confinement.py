"""What a model's tools, and a command with a write scope, can and cannot reach."""

import ctypes
import errno
import json
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import pytest
from support.servers import calling, shell, write

from ditto.sandbox import kernel, seccomp
from ditto.sandbox.policy import Policy

NOBODY = 65534
AGENT = """
    agents: {x: {tools: [shell, write_file, edit_file, read_file]}}
    tasks: [{id: a, agent: x, prompt: go, write_scope: [src/, notes.md]}]
"""


def become_nobody():
    """It keeps the right to read, since Python itself may be in root's home. Confined commands do not."""
    libc, may_read = ctypes.CDLL(None), 1 << 2
    libc.prctl(8, 1, 0, 0, 0)
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    assert libc.capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)(may_read, may_read, may_read)) == 0
    assert libc.prctl(47, 2, 2, 0, 0) == 0


@pytest.fixture(params=["this user", "nobody"])
def run(request, project, model):
    """Runs a workflow in a project that the user owns, so that only confinement can be what stops a write."""
    if request.param == "nobody" and os.geteuid():
        pytest.skip("this user is already not root")
    with tempfile.TemporaryDirectory() as holder:
        project.folder = Path(shutil.copytree(project.folder, Path(holder, "project")))
        for name in ("src/a.py", "src-old/b.py", "keep.txt", "../outside.txt"):
            project.write(name, "original")

        def run(workflow, **options):
            project.write("w.yaml", workflow)
            if request.param == "nobody":
                subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", holder], check=True)
                options["setup"] = become_nobody
            return project.ditto("run", "w.yaml", "--json", "--run-id", "r", **options)

        yield run


def escapes(project):
    return [
        "echo x > src/../keep.txt",
        f"echo x > {project / 'keep.txt'}",
        f"echo x > {project / '../outside.txt'}",
        f"ln -s {project / 'keep.txt'} src/link && (echo x > src/link; code=$?; rm src/link; exit $code)",
        "ln keep.txt src/hard",
        "mv keep.txt src/",
        "cp src/a.py src/c && (mv src/c keep.txt; code=$?; rm -f src/c; exit $code)",
        "echo x > src-old/b.py",
        "bash -c 'setsid touch new.txt'; test -e new.txt",
        "rm keep.txt",
        "truncate -s 0 keep.txt",
    ]


def assert_untouched(project):
    assert {project.read(name) for name in ("src/a.py", "src-old/b.py", "keep.txt", "../outside.txt")} == {"original"}
    assert not (project / "new.txt").exists()


def test_an_agent_writes_only_in_its_scope(project, model, run):
    paths = [
        "keep.txt",
        "src/../keep.txt",
        "../outside.txt",
        str(project / "src/a.py"),
        "src-old/b.py",
        "src/out",
        "src/.env",
    ]
    allowed = [shell('echo new > src/new.py; echo note > notes.md; echo t > "$TMPDIR/t"'), write("src/deep/x.py", "x")]
    (project / "src/out").symlink_to(project / "../outside.txt")
    model.answer = calling(*allowed, *map(shell, escapes(project)), *(write(path, "x") for path in paths))
    results = json.loads(run(AGENT).output)
    assert results[:2] == ["(nothing)", "Wrote src/deep/x.py."]
    assert all("(exit status" in result or "WRITE_SCOPE_VIOLATION" in result for result in results[2:]), results
    assert (project.read("src/new.py"), project.read("notes.md"), project.read("src/deep/x.py")) == (
        "new\n",
        "note\n",
        "x",
    )
    assert_untouched(project)


def test_a_command_with_a_scope_writes_only_there(project, web, run):
    task = {"id": "a", "for_each": escapes(project), "run": ["bash", "-c", "{{ item }}"], "write_scope": ["src"]}
    trusted = f"echo $WORD > out/built; echo > /dev/tcp/127.0.0.1/{web.port}"
    tasks = [task, {"id": "b", "run": trusted, "write_scope": ["out/", "unused.txt"], "dependencies": []}]
    done = run(json.dumps({"on_failure": "continue", "tasks": tasks}), env={"WORD": "inherited"})
    assert {result["status"] for result in done.json["tasks"]["a"]["results"]} == {"failed"}
    assert (done.statuses["b"], project.read("out/built"), (project / "unused.txt").exists()) == (
        "completed",
        "inherited\n",
        False,
    )
    assert_untouched(project)


def test_a_models_code_gets_no_secrets_and_no_network(project, model, web, run):
    project.write(".env", "A=private-1")
    project.write("src/.env.local", "A=private-2")
    project.write("../home/.ssh/key", "private-3")
    scripts = [
        "cat .env src/.env.local",
        f"cat {project / '.env'}",
        "cat ~/.ssh/key",
        "cat /proc/$PPID/environ",
        f"cat {project / '.ditto/journal.db'}",
        f"echo > /dev/tcp/127.0.0.1/{web.port}",
        f"echo > /dev/udp/127.0.0.1/{web.port}",
    ]
    model.answer = calling(shell("env"), *map(shell, scripts))
    done = run(AGENT, env={"DEPLOY_TOKEN": "private-4", "HOME": str((project / "../home").resolve())})
    environment, *refusals = json.loads(done.output)
    assert "PATH=" in environment and all("(exit status" in each for each in refusals), refusals
    assert "private" not in done.output


def test_what_is_granted_is_reached(project, model, web):
    cache = project / "../cache"
    grant = {"network": True, "env": {"T": "{{ secrets.TOKEN }}"}, "writable": [f"{cache}/"]}
    model.answer = calling(shell(f"echo > /dev/tcp/127.0.0.1/{web.port} && echo $T > {cache}/t"), shell("touch here"))
    workflow = {
        "agents": {"x": {"tools": ["shell"], "sandbox": grant}},
        "tasks": [{"id": "a", "agent": "x", "prompt": "go"}],
    }
    granted, unscoped = json.loads(project.run(json.dumps(workflow), env={"TOKEN": "let-me-in"}).output)
    assert granted == "(nothing)"
    assert (cache / "t").read_text() == "let-me-in\n"
    assert "Permission denied" in unscoped


def test_checks_and_declared_tools_of_a_writing_agent_are_confined_too(project, model, web):
    probe = f'echo "$PLAIN $HIDDEN"; ! (echo > /dev/tcp/127.0.0.1/{web.port}) 2> /dev/null'
    model.answer = calling(("probe", {}))
    workflow = {
        "env": {"PLAIN": "plain", "HIDDEN": "{{ secrets.TOKEN }}"},
        "tools": {"probe": {"description": "Probes.", "run": probe}},
        "agents": {"x": {"tools": ["probe"]}},
        "tasks": [{"id": "a", "agent": "x", "prompt": "go", "write_scope": "src/", "verify": [{"run": probe}]}],
    }
    done = project.run(json.dumps(workflow), env={"TOKEN": "private"})
    assert [entry["output"] for entry in done.json["tasks"]["a"]["evidence"]] == ["plain \n"] * 2 and done.code == 0


@pytest.mark.parametrize("link", ["ln -s /etc/hostname src/link", "ln -s ../../outside src/link"])
def test_a_link_that_leads_out_is_never_applied(project, model, link):
    model.answer = calling(write("src/new.py", "x"), shell(link))
    assert project.run(AGENT).failures == {"a": "WRITE_SCOPE_VIOLATION"}
    assert not (project / "src").exists()


def test_checks_test_the_copy_even_under_an_editable_install(project, model):
    venv.create(project / ".venv", symlinks=True)
    project.write("src/thing.py", "VALUE = 'old'")
    project.write(f".venv/lib/python3.{sys.version_info.minor}/site-packages/thing.pth", str(project / "src"))
    model.answer = calling(write("src/thing.py", "VALUE = 'new'"))
    check = """verify: [{run: ".venv/bin/python -c 'import thing; print(thing.VALUE)'"}]"""
    done = project.run(AGENT.replace("prompt: go", f"prompt: go, {check}"))
    assert done.json["tasks"]["a"]["evidence"][0]["output"] == "new\n"


def hide_landlock():
    kernel.forgo_new_privileges()
    seccomp.deny([seccomp.Denial(444, errno.ENOSYS)])


def test_without_the_kernels_help_nothing_starts(project, model):
    model.answer = calling(shell("echo x > src/new.py"))
    refused = project.run(AGENT, setup=hide_landlock)
    assert (refused.code, model.requests) == (2, []) and "no Landlock" in refused.err
    project.append("ditto.yaml", "sandbox: false")
    assert (project.run(AGENT, setup=hide_landlock).code, project.read("src/new.py")) == (0, "x\n")


@pytest.mark.parametrize("how", ["os.truncate(path, 0)", "os.open(path, os.O_RDONLY | os.O_TRUNC)", "open(path, 'w')"])
def test_the_first_landlock_version_is_enough(tmp_path, how):
    (tmp_path / "keep").write_text("original")
    command = [sys.executable, "-c", f"import os; path = {str(tmp_path / 'keep')!r}; print(open(path).read()); {how}"]
    done = Policy((), abi=1).applied_to(lambda: subprocess.run(command, capture_output=True, text=True))
    assert (done.stdout, "PermissionError" in done.stderr, (tmp_path / "keep").read_text()) == (
        "original\n",
        True,
        "original",
    )
