"""Fetching a shared workflow: mistakes, unhelpful servers, and the cache."""

import os
import shutil
import signal

import pytest
from support.project import eventually, is_alive
from support.servers import Response
from support.sharing import Library

FLOW = {"flow.yaml": "tasks: [{id: a, value: shared}]"}


@pytest.fixture
def library(project):
    library = Library(project)
    library.commit(FLOW)
    return library


def refusal(project, library, env=None, **changed):
    """The message, once it is known that nothing ran."""
    place = {"git": library.url, "commit": library.head, "path": "flow.yaml"} | changed
    keys = "".join(f"      {key}: {value}\n" for key, value in place.items())
    done = project.run(f"tasks:\n  - {{id: first, run: touch ran}}\n  - id: a\n    workflow:\n{keys}", env=env)
    assert done.code == 2 and not (project / "ran").exists() and not (project / ".ditto").exists(), done.err
    return done.err + done.out


def slow_git(project):
    """A git that notes each fetch, and waits for the file `go` before it."""
    script = f"""
        #!/bin/sh
        case "$*" in *" fetch "*)
          echo $$ >> {project / "fetches"}
          until [ -e {project / "go"} ]; do sleep 0.02; done
        esac
        exec {shutil.which("git")} "$@"
    """
    project.write("bin/git", script).chmod(0o755)
    return {"PATH": f"{project / 'bin'}:{project.env['PATH']}"}


@pytest.mark.parametrize(
    ("changed", "line", "message"),
    [
        ({"git": "../missing"}, 5, "cannot fetch from"),
        ({"git": "--upload-pack=false"}, 5, "must be an https"),
        ({"git": "ext::false"}, 5, "must be an https"),
        ({"git": "ssh://-V/x"}, 5, "must be an https"),
        ({"git": "'{{ env.URL }}'"}, 5, "cannot be a template"),
        ({"commit": "1" * 40}, 6, f"has no commit {'1' * 40}"),
        ({"commit": "v9"}, 6, "has no tag or branch 'v9'"),
        ({"path": "flwo.yaml"}, 7, "did you mean 'flow.yaml'?"),
        ({"path": "../objects"}, 7, "outside the repository"),
        ({"path": "/flow.yaml"}, 7, "outside the repository"),
        ({"ref": "main"}, 8, "unknown key 'ref'"),
    ],
)
def test_a_mistake_is_reported_at_its_line_before_anything_runs(project, library, changed, line, message):
    said = refusal(project, library, **changed)
    assert f"w.yaml:{line}:" in said and message in said, said


def test_for_a_tag_a_branch_or_a_short_hash_it_gives_the_full_hash(project, library):
    tag = library.sh("git tag -am Release 1.10; git rev-parse 1.10")
    for name in ("1.10", "main", library.head[:8], tag):
        assert library.head in refusal(project, library, commit=name).partition("\n")[0]


@pytest.mark.parametrize(
    "task", ["workflow: link.yaml", "workflow: ../../../../../project/own.yaml", "value: 1, schema: link.yaml"]
)
def test_nothing_is_loaded_from_outside_the_repository(project, library, task):
    (library / "link.yaml").symlink_to(project.write("own.yaml", FLOW["flow.yaml"]))
    library.commit({"flow.yaml": f"tasks: [{{id: a, {task}}}]"})
    said = refusal(project, library)
    assert "flow.yaml:1:" in said and "outside the repository" in said and "w.yaml:4:" in said
    assert "outside the repository" in refusal(project, library, path="link.yaml")


def test_a_relative_url_starts_from_the_file_and_only_in_the_users_own(project, library):
    project.write("flows/w.yaml", library.caller(git="../../library"))
    assert project.ditto("run", "flows/w.yaml", "--json", "--state", "../state").output == "shared"
    library.commit({"flow.yaml": library.caller(git="../library")})
    assert "needs the full URL" in refusal(project, library)


@pytest.mark.parametrize(
    "login", ["me:s3cret@{}/x", "s3cret@{}/x", "me:p@s3cret@{}/x", "me:p/s3cret@{}/x", "{}/x?token=s3cret"]
)
def test_a_login_in_the_url_is_refused_and_never_shown(project, library, web, login):
    url = "http://" + login.format(web.url.removeprefix("http://"))
    said = refusal(project, library, git=url)
    for workflow in (f"{{git: '{url}', commit: 1, typo: 1}}", f"'{url}'"):
        said += project.run(f"tasks: [{{id: a, workflow: {workflow}, retrys: 1}}]").err
    assert said.count("take the login out") >= 3 and "s3cret" not in said and not web.requests


def test_git_never_asks_for_a_password(project, library, web):
    web.answer = lambda request: Response(status=401, headers={"WWW-Authenticate": 'Basic realm="x"'})
    project.write("ask", f"#!/bin/sh\ntouch {project / 'asked'}\n").chmod(0o755)
    said = refusal(
        project, library, git=web.url, env=dict.fromkeys(("GIT_ASKPASS", "SSH_ASKPASS"), f"{project / 'ask'}")
    )
    assert "credential helper" in said and not (project / "asked").exists()


def test_a_server_that_refuses_a_fetch_by_hash(project, library):
    old = library.head
    library.commit({"flow.yaml": "tasks: [{id: a, value: later}]"})
    config = project.write("gitconfig", "[protocol]\nversion = 0\n")  # which gives out only what a ref names
    assert project.run(library.caller(commit=old), env={"GIT_CONFIG_GLOBAL": str(config)}).output == "shared"


def test_no_hook_filter_or_submodule_runs(project, library):
    mark = f"touch {project / 'ran'}"
    for hook in ("reference-transaction", "post-checkout"):
        project.write(f"hooks/{hook}", f"#!/bin/sh\n{mark}\n").chmod(0o755)
    config = f'[core]\nhooksPath = {project / "hooks"}\n[filter "x"]\nsmudge = {mark}\n[submodule]\nrecurse = true\n'
    library.write(".gitmodules", '[submodule "m"]\npath = m\nurl = ./missing\n')
    library.sh(f"mkdir m; git update-index --add --cacheinfo 160000,{library.head},m")
    library.commit({".gitattributes": "* filter=x"})
    env = {"GIT_CONFIG_GLOBAL": str(project.write("gitconfig", config))}
    assert project.run(library.caller(), env=env).output == "shared" and not (project / "ran").exists()


def test_a_commit_whose_paths_leave_its_folder_is_refused(project, library):
    tree = "printf '040000 tree %s\\t..\\n' $(git rev-parse HEAD^{tree}) | git mktree"
    library.head = library.sh(f"git update-ref HEAD $(git commit-tree -m Bad $({tree})); git rev-parse HEAD")
    assert "git does not allow" in refusal(project, library) and not library.cached("flow.yaml").exists()


def test_a_repository_with_longer_hashes(project, library):
    library.sh("rm -rf .git; git init -q --object-format=sha256")
    assert project.run(library.caller(commit=library.commit().upper())).output == "shared"


def test_processes_that_start_together_fetch_once(project, library):
    env = slow_git(project)
    project.write("w.yaml", library.caller())
    runs = [project.spawn("run", "w.yaml", "--json", env=env) for _ in range(3)]
    project.await_file("fetches")
    project.write("go", "")
    assert [each.wait().output for each in runs] == ["shared"] * 3 and len(project.lines("fetches")) == 1


def test_a_kill_in_mid_fetch_leaves_nothing_that_is_used(project, library):
    killed = project.start(library.caller(), env=slow_git(project))
    git = int(eventually(lambda: project.lines("fetches"))[0])
    killed.signal(signal.SIGKILL)
    killed.wait()
    try:
        assert project.run(library.caller()).output == "shared"
    finally:
        os.kill(git, signal.SIGKILL)
    assert sorted(os.listdir(library.cached(""))) == ["files", "objects"]


def test_ctrl_c_ends_the_fetch(project, library):
    run = project.start(library.caller(), env=slow_git(project))
    git = int(eventually(lambda: project.lines("fetches"))[0])
    run.signal(signal.SIGINT)
    assert run.wait().code == 130
    eventually(lambda: not is_alive(git))


def test_without_a_cache_folder_to_write_in_it_uses_a_temporary_one(project, library):
    (project / "tmp").mkdir()
    env = {"XDG_CACHE_HOME": str(project.write("not-a-folder", "")), "TMPDIR": str(project / "tmp")}
    assert project.run(library.caller(), env=env).output == "shared"
    shutil.rmtree(library.folder)
    assert project.ditto("run", "w.yaml", "--json", env=env).output == "shared"
