"""An agent's working copy is a real repository, and what lands is exactly what was checked. Under each wall."""

import json
import os
import sys
import venv

import pytest
from support.project import REPOSITORY
from support.servers import Say, calling, shell, working, write
from support.walls import WALLS_AND_USERS, evidence, message, sh, walled


@pytest.fixture(params=[WALLS_AND_USERS[0], *WALLS_AND_USERS[1:][-2:]])
def box(request, project, model):
    with walled(project, model, request.param) as box:
        project.write("src/a.txt", "one\n")
        project.write(".env.example", "KEY=\n")
        project.write(".gitignore", "node_modules/\nbuild/\n*.log\n*.tfstate\n.env\nout/*\n!out/.keep\n")
        box.commit_all()
        yield box


def install_many(project, folder="node_modules"):
    """Enough files that the folder is an overlay rather than a copy."""
    for number in range(1001):
        project.write(f"{folder}/filler/{number}", "")
    project.write(f"{folder}/lib/index.js", "broken\n")


def changed(done):
    return [entry["path"] for entry in evidence(done, "change")]


def test_git_works_with_the_users_history_and_uncommitted_changes(project, box):
    box.sh("echo two >> src/a.txt; git commit -qam 'Add two'; git tag v1; echo draft >> src/a.txt; touch new.txt")
    box.sh("git remote add origin https://x:token-in-url@example.org/r; git config http.extraheader 'token-in-header'")
    before = box.sh("git rev-parse HEAD; git status --short; git for-each-ref")
    scripts = [
        "git log --format=%s; git describe --tags",
        "git blame -s src/a.txt | cut -d' ' -f1 | uniq | wc -l",
        "git status -sb",
    ]
    commit = "git switch -qc work; git mv src lib; git add -A; git commit -qm Mine; git log -1 --format=%s; git gc -q"
    done = box.work(*map(shell, scripts), shell("cat .git/config"), shell(commit))
    assert box.told[:3] == ["Add two\nStart the project\nv1\n", "3\n", "## main\n M src/a.txt\n?? new.txt\n"]
    assert ("token" in box.told[3], "https://example.org/r" in box.told[3], box.told[4]) == (False, True, "Mine\n")
    assert (changed(done), project.read("lib/a.txt")) == (["lib/a.txt", "src/a.txt"], "one\ntwo\ndraft\n")
    assert box.sh("mv lib/a.txt src/; git rev-parse HEAD; git status --short; git for-each-ref; git fsck") == before


def test_an_agent_resolves_a_conflict(project, box):
    box.sh("git switch -qc other; echo theirs > src/a.txt; git commit -qam Theirs; git switch -q main")
    box.sh("echo ours > src/a.txt; git commit -qam Ours; ! git merge other")
    script = "git show :2:src/a.txt :3:src/a.txt > src/a.txt; git commit -qam Merged; git log -1 --format=%p | wc -w"
    done = box.work(shell(script), verify=[{"run": "git diff --check; test -e .git/MERGE_HEAD"}])
    assert (done.code, box.told, project.read("src/a.txt")) == (0, ["2\n"], "ours\ntheirs\n")


def test_a_workdir_inside_a_repository_sees_all_of_it(project, box):
    install_many(project)
    script = "git log --format=%s -- .; cat ../node_modules/lib/index.js; pwd; echo x > ../top.txt; echo two > a.txt"
    done = box.work(shell(script), top={"workdir": "src"})
    assert box.told[0].startswith("Start the project\nbroken\n.\n\n\nChanges to ../top.txt were undone")
    assert (changed(done), (project / "top.txt").exists()) == (["a.txt"], False)


def test_submodules_and_linked_worktrees_work(project, box):
    box.sh("git init -qb main ../lib; cd ../lib; echo '*.o' > .gitignore; git add -A; git commit -qm Library")
    box.sh("git worktree add -q linked; cd linked; git -c protocol.file.allow=always submodule -q add $PWD/../../lib")
    done = box.work(
        shell("git status -sb; git -C lib log --format=%s; touch lib/a.o lib/a.c"), top={"workdir": "linked"}
    )
    assert box.told[0].startswith("## linked\nA  .gitmodules\nA  lib\nLibrary\n") and changed(done) == ["lib/a.c"]


def test_the_change_set_is_what_git_would_not_ignore(project, box):
    script = """echo KEY=new > .env.example; echo 'use flake' > src/.envrc; (umask 077; echo x > src/own); chmod 600 src/a.txt
        mkdir build; head -c 70M /dev/zero > build/bundle; echo x > debug.log; mkdir cache; echo x > cache/x; echo cache/ >> .gitignore"""
    done = box.work(shell(script), write("trace.log", "x"))
    assert "Git ignores build/, cache/" in box.told[0] and "debug.log" in evidence(done, "ignored")[0]["text"]
    assert changed(done) == [".env.example", ".gitignore", "src/.envrc", "src/a.txt", "src/own"]
    assert [(project / name).stat().st_mode & 0o777 for name in ("src/own", "src/a.txt")] == [0o600, 0o600]
    assert "git ignores it" in box.told[1] and not any((project / name).exists() for name in ("build", "cache"))


def test_ignored_paths_that_the_scope_names_are_kept(project, box):
    project.write("build/old", "x")
    script = "mkdir -p out; touch build/new out/report run.log src/other.log; rm build/old"
    done = box.work(shell(script), write_scope=["build/", "out/", "run.log", "src/"])
    assert changed(done) == ["build/new", "build/old", "out/report", "run.log"]


def test_checks_pass_only_on_what_will_be_applied(project, box):
    install_many(project)
    fix = shell("echo fixed > node_modules/lib/index.js; touch src/b.txt")
    look = ("read_file", {"path": "node_modules/lib/index.js"})
    done = box.work(look, fix, look, verify=[{"run": "grep fixed node_modules/lib/index.js"}])
    assert (box.told[0], box.told[2], done.failures) == ("broken\n", "fixed\n", {"a": "VERIFICATION_FAILED"})
    assert project.read("node_modules/lib/index.js") == "broken\n"


def test_the_agents_copy_lasts_through_a_repair_and_a_timeout(project, model, box):
    first = [shell("mkdir build; touch build/made $TMPDIR/note src/b.txt; git stash -qu; git stash apply -q")]
    late = ("shell", {"command": "touch src/late; sleep 60", "timeout": 1})
    model.answer = working([*first, late], [shell("ls build $TMPDIR/note src > /dev/null; git stash list > src/ok")])
    task = {
        "id": "a",
        "agent": "x",
        "prompt": "go",
        "write_scope": "src/",
        "repairs": 1,
        "verify": [{"run": "test -s src/ok"}],
    }
    done = box.run({"agents": {"x": {"tools": ["shell"]}}, "tasks": [task]})
    assert (changed(done), [each["exit_code"] for each in evidence(done, "command")]) == (
        ["src/b.txt", "src/ok"],
        [0, 0],
    )


def test_a_large_ignored_file_is_shared_and_a_small_ignored_folder_can_be_removed(project, box):
    project.write("build/old", "x")
    with (project / "huge.log").open("wb") as file:
        file.truncate(400 * 2**20)
    box.work(shell("wc -c < huge.log; rm -r build"), shell("echo x >> huge.log"))
    assert (box.told[0], "(exit status" in box.told[1]) == ("419430400\n", True)
    assert ((project / "huge.log").stat().st_size, project.read("build/old")) == (400 * 2**20, "x")


@pytest.mark.parametrize(
    "tools", [["shell", "read_file", "list_files", "search_files"], ["read_file", "list_files", "search_files"]]
)
def test_file_tools_skip_what_git_ignores_and_never_see_credentials(project, model, box, tools):
    install_many(project, "build")
    for name in ("terraform.tfstate", "build/lib/.env", "build/lib/server.key", "notes.log", "src/fixture.pem"):
        project.write(name, "needle")
    calls = [
        ("search_files", {"text": "needle"}),
        ("list_files", {"glob": "build/lib"}),
        ("read_file", {"path": "notes.log"}),
    ]
    refused = [
        ("read_file", {"path": name})
        for name in ("terraform.tfstate", "build/lib/.env", "build/lib/server.key", ".git/config")
    ]
    model.answer = calling(
        *calls, ("read_file", {"path": ".env.example"}), *refused, shell("cat *.tfstate build/lib/{.env,*.key}")
    )
    told = json.loads(
        box.run({"agents": {"x": {"tools": tools}}, "tasks": [{"id": "a", "agent": "x", "prompt": "go"}]}).output
    )
    assert told[:4] == ["src/fixture.pem:1: needle", "build/lib/index.js", "needle", "KEY=\n"]
    assert all(each.startswith("Error") for each in told[4:8]) and "needle" not in told[8], told


def test_hooks_and_settings_that_the_agent_writes_never_run_outside(project, box):
    project.write(".githooks/pre-commit", "#!/bin/sh\n").chmod(0o755)
    box.sh(
        "git config core.hooksPath .githooks; git config include.path ../team.gitconfig; git add -A; git commit -qm Hooks"
    )
    mark = box.holder / "ran"
    script = f"""printf '#!/bin/sh\\ntouch {mark}\\n' > hook; chmod +x hook
        git config core.fsmonitor $PWD/hook; cp hook .git/hooks/post-commit; cp hook .githooks/pre-commit
        git config -f team.gitconfig core.fsmonitor ./hook; git init -q src; git -C src config core.fsmonitor ../hook"""
    done = box.work(shell(script), shell("touch src/new"), verify=[{"run": "git status"}])
    assert changed(done) == ["hook", "src/new"] and ".githooks/pre-commit, team.gitconfig were undone" in box.told[
        0
    ].replace(" and", ",")
    box.sh("git status; git -C src status; git add -A; git commit -qm Later")
    assert not mark.exists()


def test_checks_test_the_copy_under_an_editable_install(project, box):
    for place in (".venv", "../home/env"):
        venv.create(project / place, symlinks=True)
        project.write(f"{place}/lib/python3.{sys.version_info.minor}/site-packages/thing.pth", str(project / "src"))
    project.write("src/thing.py", "VALUE = 'old'")
    checks = [
        {"run": f"{place}/bin/python -c 'import thing; print(thing.VALUE)'"} for place in (".venv", "$VIRTUAL_ENV")
    ]
    done = box.work(write("src/thing.py", "VALUE = 'new'"), verify=checks, env={"VIRTUAL_ENV": str(box.home / "env")})
    assert [each["output"] for each in evidence(done, "check")] == ["new\n", "new\n"]


def test_a_link_to_an_environment_elsewhere_works(project, box):
    venv.create(box.home / "env", symlinks=True)
    project.write(f"../home/env/lib/python3.{sys.version_info.minor}/site-packages/thing.pth", str(project / "src"))
    (project / ".venv").symlink_to(box.home / "env")
    done = box.work(write("src/thing.py", "print('new')"), verify=[{"run": ".venv/bin/python -c 'import thing'"}])
    assert [each["output"] for each in evidence(done, "check")] == ["new\n"]


def test_the_projects_own_path_stays_as_it_is_in_files_and_commands(project, box):
    project.write("src/a.txt", f"{project.folder}/data\n")
    box.work(
        shell("cat src/a.txt"), shell(f"sed -i 's|{project.folder}|/srv|' src/a.txt; echo {project.folder} > src/b.txt")
    )
    assert box.told[0] == f"{project.folder}/data\n"
    assert (project.read("src/a.txt"), project.read("src/b.txt")) == ("/srv/data\n", f"{project.folder}\n")


def test_a_test_can_commit_in_a_repository_of_its_own(project, box):
    project.write("../home/.gitconfig", "[user]\nname = Owner\nemail = owner@example.org\n[github]\ntoken = private\n")
    box.work(
        shell("cd $(mktemp -d); git init -q; git commit -q --allow-empty -m x; git log --format=%an; cat ~/.gitconfig")
    )
    assert box.told[0].startswith("Owner\n") and "private" not in box.told[0]


def test_an_mcp_server_works_in_the_copy(project, box):
    project.write(".env", "A=private")
    server = [sys.executable, str(REPOSITORY / "tests/support/mcp_shell.py"), str(project.folder)]
    project.append("ditto.yaml", f"mcp_servers: {json.dumps({'box': {'command': server, 'env': {'OWN': 'given'}}})}\n")
    scripts = ["echo new > src/a.txt; touch top.txt", "cat .env ~/.pgpass; env"]
    (box.home / ".pgpass").write_text("private")
    calls = [("execute", {"script": script}) for script in scripts]
    done = box.work(
        *calls, tools=["mcp:box"], write_scope="src/", verify=[{"run": "false"}], env={"GH_AUTH": "private"}
    )
    assert "top.txt were undone" in box.told[0] and "OWN=given" in box.told[1] and "private" not in box.told[1]
    assert (project.read("src/a.txt"), "+new" in project.read(".ditto/runs/r/a.patch")) == ("one\n", True), done.err


# The rest does not depend on the wall.

FIX = {"id": "a", "agent": "x", "prompt": "go", "write_scope": "src/"}


def fixing(**keys):
    return {"agents": {"x": {"tools": ["shell"], **keys.pop("agent", {})}}, "tasks": [FIX | keys]}


@pytest.mark.parametrize("more", [{}, {"best_of": {"count": 2}}])
def test_checks_run_again_if_other_files_change_before_the_work_is_applied(project, model, more):
    project.write("expected", "new\n")
    model.answer = working([shell("mkdir src; echo new > src/a")])
    assert project.run(fixing(verify=[{"run": "cmp expected src/a"}], approval=True, **more)).code == 4
    project.write("expected", "another branch\n")
    project.ditto("approve", "r", "a")
    done = project.resume()
    assert "other files changed after the checks had passed" in message(done) and not (project / "src").exists()
    assert "+new" in project.read(".ditto/runs/r/a.patch")


@pytest.mark.parametrize(("edit", "rounds"), [("unrelated.txt", [1, 2]), ("debug.log", [1])])
def test_checks_run_again_only_for_files_that_git_does_not_ignore(project, model, edit, rounds):
    project.write(".gitignore", "*.log\n")
    model.answer = working([shell("mkdir src; echo new > src/a")])
    project.run(fixing(verify=[{"run": "true"}], approval=True))
    project.write(edit, "x")
    project.ditto("approve", "r", "a")
    done = project.resume()
    assert ([each["round"] for each in evidence(done, "check")], project.read("src/a")) == (rounds, "new\n")


def test_work_that_passes_alone_but_not_together_is_not_both_applied(project):
    def task(name):
        check = "sleep 0.3; test $(ls -d ?/ | wc -l) = 1"
        return {
            "id": name,
            "run": f"mkdir {name}; touch {name}/x",
            "write_scope": f"{name}/",
            "verify": [{"run": check}],
        }

    done = project.run({"defaults": {"parallel": True}, "on_failure": "continue", "tasks": [task("p"), task("q")]})
    assert sorted(done.statuses.values()) == ["completed", "failed"] and len(list(project.folder.glob("?/x"))) == 1


def test_ignored_files_do_not_count_as_changes_of_a_candidate(project, model):
    project.write(".gitignore", "coverage.xml\n")
    project.write("src/a", "old\n")
    scripts = {"1": "seq 101 > src/a", "2": "echo new > src/a; seq 500 > src/coverage.xml"}
    model.answer = lambda asked: (
        "done" if asked.messages[-1]["role"] == "tool" else Say(calls=[shell(scripts[asked.prompt[0]])])
    )
    project.run(fixing(prompt="{{ candidate }}", best_of={"count": 2, "pick": "fewest_changes"}))
    assert project.read("src/a") == "new\n"


def test_a_file_past_the_limit_costs_none_of_the_other_work(project, model):
    model.answer = calling(shell("mkdir src; echo new > src/a; truncate -s 70M src/dump"))
    assert "Changes to src/dump were undone" in project.run(fixing()).output
    assert os.listdir(project / "src") == ["a"]


WORK = "echo new > src/a; printf '\\0\\1new' > src/old.bin; printf '\\0\\377' > src/new.bin; rm src/gone.bin"


@pytest.mark.parametrize(
    ("agent", "keys", "code"),
    [
        ({"max_iterations": 2}, {}, "MAX_ITERATIONS"),
        ({"command": ["bash", "-c", f"{WORK}; exit 1"]}, {}, "MODEL_FAILED"),
        ({"command": ["bash", "-c", f"{WORK}; sleep 60"]}, {"timeout": 4}, "TIMEOUT"),
        ({"command": ["bash", "-c", f"{WORK}; truncate -s 70M src/dump; echo done"]}, {}, "LIMIT_EXCEEDED"),
    ],
)
def test_work_that_fails_in_any_way_is_kept_as_a_patch(project, model, agent, keys, code):
    for name in ("src/old.bin", "src/gone.bin"):
        project.write(name, b"\0old")
    model.answer = lambda asked: Say(calls=[shell(WORK)])
    done = project.run(
        {"agents": {"x": agent if "command" in agent else agent | {"tools": ["shell"]}}, "tasks": [FIX | keys]}
    )
    assert done.failures == {"a": code}
    sh("git apply .ditto/runs/r/a.patch", project.folder)
    files = {path.name: path.read_bytes() for path in (project / "src").iterdir()}
    assert files == {"a": b"new\n", "old.bin": b"\0\1new", "new.bin": b"\0\xff"}


@pytest.mark.parametrize("folder", [".", "app"])
def test_the_patch_of_a_workdir_inside_a_repository_applies(project, model, folder):
    project.write("app/src/a", "old\n")
    sh("git init -q; git add app", project.folder)
    model.answer = working([shell("echo new > src/a; printf '\\0' > src/b")])
    project.run(fixing(verify=[{"run": "false"}]) | {"workdir": "app"})
    sh(f"git apply {project / '.ditto/runs/r/a.patch'}", project / folder)
    assert (project.read("app/src/a"), project.read("app/src/b")) == ("new\n", "\0")


def test_a_replay_overlooks_timings_and_nothing_else(project, model):
    project.write("w.yaml", fixing())
    model.answer = working([shell("cat result; echo in 0.$RANDOM$RANDOM's'")])
    codes = []
    for result, flag in (("3 passed", "--record"), ("3 passed", "--replay"), ("2 passed", "--replay")):
        project.write("result", result)
        codes.append(project.ditto("run", "w.yaml", flag).code)
    assert (codes, len(model.requests)) == ([0, 0, 1], 2)


def test_a_long_files_diff_applies(project, model):
    project.write("src/long", "".join(f"{number}\n" for number in range(20_000)))
    model.answer = working([shell("sed -i '0~2s/$/!/' src/long")])
    project.run(fixing(verify=[{"run": "false"}]))
    assert sh("git apply .ditto/runs/r/a.patch; grep -c '!' src/long", project.folder) == "10000\n"


def test_the_outcome_says_that_a_program_changed_nothing(project):
    done = project.run({"agents": {"x": {"command": ["echo", "You have hit your usage limit."]}}, "tasks": [FIX]})
    assert (done.code, "a changed no file." in done.err, len(evidence(done, "unchanged"))) == (0, True, 1)
    project.edit('"prompt": "go"', '"prompt": "go", "verify": [{"run": "false"}]')
    assert "The agent changed no file." in message(project.ditto("run", "w.yaml", "--json"))


def test_a_test_replays_an_agents_work_with_git_and_dependencies(project, model):
    install_many(project)
    project.write("app/src/a", "old\n")
    sh("git init -q; git add app; git commit -qm Start", project.folder)
    model.answer = working([shell("git log --format=%s > src/a; cat ../node_modules/lib/index.js made >> src/a")])
    tasks = [
        {"id": "make", "run": "echo made > made", "safe": True},
        FIX | {"safe": True, "verify": [{"run": "diff src/a <(printf 'Start\\nbroken\\nmade\\n')"}]},
    ]
    project.write("w.yaml", {"workdir": "app", "agents": {"x": {"tools": ["shell"]}}, "tasks": tasks})
    project.write("w.test.yaml", {"workflow": "w.yaml", "cases": [{"name": "fixes"}]})
    done = project.ditto("test", "--record")
    assert (done.code, project.ditto("test").code, project.read("app/src/a")) == (0, 0, "old\n"), done.err + done.out
