"""A task that fails on reused replies asks again, and loses nothing if that fails too."""


def test_a_new_check_that_refuses_a_cached_reply_leads_to_one_new_call(project, model):
    text = "tasks: [{id: a, prompt: go, cache: true, repairs: 0, verify: [{that: output == 'WANTED'}]}]"

    def run(wanted):
        project.write("w.yaml", text.replace("WANTED", wanted))
        return project.ditto("run", "w.yaml").code, len(model.requests)

    model.answer = lambda asked: "old"
    assert run("old") == (0, 1)
    model.answer = lambda asked: "new"
    assert [run("typo"), run("old"), run("new"), run("new")] == [(1, 2), (0, 2), (0, 3), (0, 3)]


def test_cached_rounds_that_no_longer_end_are_asked_for_again(project, model):
    model.answer = lambda asked: "old"
    project.write("w.yaml", "tasks: [{id: a, prompt: go, cache: true, repeat: {until: output == 'old', max: 1}}]")
    assert project.ditto("run", "w.yaml").code == 0
    project.edit("'old'", "'new'")
    model.answer = lambda asked: "new"
    assert (project.ditto("run", "w.yaml").code, len(model.requests)) == (0, 2)
