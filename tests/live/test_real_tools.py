"""Real projects' tools work in an agent's copy with no setting, under each wall, for an unprivileged user."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from support.project import EXAMPLES, REPOSITORY
from support.servers import shell
from support.walls import UNPRIVILEGED, evidence, message, sh, walled

pytestmark = pytest.mark.live


@pytest.fixture(params=UNPRIVILEGED)
def box(request, project, model):
    with walled(project, model, request.param) as box:
        yield box


def verdicts(done):
    return [each["verdict"] for each in evidence(done, "check")]


def test_pytest_and_ruff_on_an_editable_install(project, box):
    project.write("pyproject.toml", '[project]\nname = "prices"\nversion = "1"\n')
    project.write("src/prices/__init__.py", "def total(a, b):\n    return a - b\n")
    project.write("src/prices/unused.py", "import os\n")
    project.write(
        "tests/test_total.py", "from prices import total\n\n\ndef test_total():\n    assert total(1, 2) == 3\n"
    )
    project.write(".gitignore", ".venv/\n*.egg-info/\n")
    sh(f"{sys.executable} -m venv .venv; .venv/bin/pip install -q -e . pytest ruff", project.folder)
    box.commit_all()
    fix = "sed -i 's/a - b/a + b/' src/prices/__init__.py; . .venv/bin/activate; ruff check -q --fix; pytest -q"
    checks = [{"run": ".venv/bin/pytest -q"}, {"run": ".venv/bin/ruff check"}]
    scripts = [".venv/bin/pytest -q", fix, ".venv/bin/pip uninstall -qy pytest; test ! -e .venv/bin/pytest"]
    done = box.work(*map(shell, scripts), write_scope="src/", verify=checks)
    assert "1 failed" in box.told[0] and "1 passed" in box.told[1] and "exit status" not in box.told[2], box.told
    assert (verdicts(done), box.sh("git status -s")) == (
        ["pass", "pass"],
        " M src/prices/__init__.py\n M src/prices/unused.py\n",
    ), done.err
    assert "1 passed" in box.sh(".venv/bin/pytest -q")


@pytest.fixture(scope="module")
def npm_workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("npm")
    files = {
        "package.json": {
            "private": True,
            "type": "module",
            "workspaces": ["packages/*"],
            "scripts": {"test": "vitest run"},
        },
        "packages/sum/package.json": {"name": "@shop/sum", "version": "1.0.0", "type": "module", "main": "index.js"},
        "packages/cart/package.json": {"name": "@shop/cart", "type": "module", "dependencies": {"@shop/sum": "1.0.0"}},
        "packages/sum/index.js": "export const sum = (a, b) => a - b;\n",
        "packages/cart/cart.test.js": 'import { sum } from "@shop/sum";\ntest("adds", () => expect(sum(1, 2)).toBe(3));\n',
        "vitest.config.ts": 'import { defineConfig } from "vitest/config";\nexport default defineConfig({ test: { globals: true } });\n',
        ".gitignore": "node_modules/\n",
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    sh("npm install --no-audit --no-fund --save-dev vitest@3", folder)
    return folder


def test_vitest_in_an_npm_workspace(project, box, npm_workspace):
    shutil.copytree(npm_workspace, project.folder, symlinks=True, dirs_exist_ok=True)
    box.commit_all()
    fix = shell("sed -i 's/a - b/a + b/' packages/sum/index.js")
    done = box.work(shell("npm test"), fix, write_scope="packages/sum/", verify=[{"run": "npm test"}])
    assert "expected -1 to be 3" in box.told[0], box.told
    assert (verdicts(done), box.sh("git status -s")) == (["pass"], " M packages/sum/index.js\n"), done.err


def test_a_test_that_binds_loopback(project, box):
    server = "const s = require('http').createServer((_, r) => r.end('ok')).listen(0, '127.0.0.1', async () => {"
    project.write(
        "server.test.js", server + " await fetch(`http://127.0.0.1:${s.address().port}`); process.exit(); });\n"
    )
    done = box.work(shell("true"), verify=[{"run": "node server.test.js"}])
    if not box.has_mounts:
        assert "install bubblewrap for a private loopback, or set `sandbox.network: true`" in message(done)
        box.spawn("clean", "r").wait()
        done = box.work(shell("true"), verify=[{"run": "node server.test.js"}], sandbox={"network": True})
    assert verdicts(done) == ["pass"], done.err


def test_the_official_filesystem_server(project, box):
    project.write("src/a.txt", "old\n")
    project.write(".env", "KEY=private")
    servers = {"files": {"command": ["mcp-server-filesystem", str(project.folder)]}}
    project.append("ditto.yaml", f"mcp_servers: {json.dumps(servers)}\n")
    calls = [
        ("write_file", {"path": "src/a.txt", "content": "new\n"}),
        ("write_file", {"path": "top.txt", "content": "x"}),
        ("read_text_file", {"path": ".env"}),
    ]
    done = box.work(
        *calls, tools=["mcp:files"], write_scope="src/", verify=[{"run": "grep new src/a.txt"}], approval=True
    )
    assert (done.code, project.read("src/a.txt"), "top.txt were undone" in box.told[1]) == (4, "old\n", True), box.told
    assert box.told[2].startswith("Error") and "private" not in box.told[2]
    box.spawn("approve", "r", "a").wait()
    assert (box.spawn("resume", "r").wait().code, project.read("src/a.txt")) == (0, "new\n")
    assert not (project / "top.txt").exists()


def test_codex_fixes_a_test_by_the_documented_recipe(project):
    shutil.copytree(EXAMPLES / "coding/shop", project.folder, dirs_exist_ok=True)
    project.write(
        "codex.yaml",
        re.search(r"(?s)# codex.yaml\n(.*?)```", (REPOSITORY / "docs/guides/sandbox.md").read_text())[1],
    )
    sh("git init -q; git add -A; git commit -qm 'Open the shop'", project.folder)
    with_only_loopback = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--"]
    ditto = [sys.executable, "-m", "ditto", "run", "codex.yaml"]
    done = subprocess.run(
        [*with_only_loopback, sys.executable, "-m", "support.scripted_codex", *ditto],
        cwd=project.folder,
        env=project.env | {"PYTHONPATH": str(REPOSITORY / "tests")},
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert (done.returncode, done.stdout) == (0, "Subtract the discount\n"), done.stderr
    before, after = json.loads(project.read("../commands.json"))
    assert "FAILED" in before and "Open the shop" in after and "OK" in after
    assert sh("git status -s", project.folder) == " M prices/__init__.py\n"
