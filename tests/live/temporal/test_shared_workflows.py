"""Workflows from other repositories, on workers."""

import shutil

import pytest
from support.sharing import Library

pytestmark = pytest.mark.live


def test_a_worker_fetches_the_scripts_once_and_then_needs_no_repository(project):
    library = Library(project)
    workflow = """
        tasks:
          - {id: plain, run: cat place}
          - {id: script, run: 'sh "$DITTO_WORKFLOW_DIR/say.sh"'}
        output: "{{ tasks.plain.output }} {{ tasks.script.output }}"
    """
    library.commit({"flow.yaml": workflow, "say.sh": "echo $0"})
    project.write("../machine/ditto.yaml", project.read("ditto.yaml"))
    project.write("../machine/place", "worker")
    own_cache = project.folder.parent / "workers-cache"
    project.worker("x", cwd="../machine", env={"XDG_CACHE_HOME": str(own_cache)})
    expected = f"worker {own_cache}/ditto/workflows/{library.head}/files/say.sh"
    assert project.run(library.caller()).output == expected

    shutil.rmtree(library.folder)
    assert project.ditto("run", "w.yaml", "--json").output == expected

    shutil.rmtree(own_cache)
    done = project.ditto("run", "w.yaml", "--json")
    assert (done.code, done.failures) == (1, {"shared.script": "SOURCE_NOT_FOUND"}) and "cannot fetch" in done.err
