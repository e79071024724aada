"""What a person is told that an approval would do to a file."""

NOTE = 'tasks: [{id: note, value: "one\\n2\\n", write: note.txt, approval: true}]'


def test_the_terminal_shows_the_diff(project):
    project.write("note.txt", "one\ntwo\n")
    said = project.run(NOTE).err
    assert "[This will replace note.txt.]" in said and "-two" in said and "+2" in said


def test_only_the_same_bytes_count_as_no_change(project):
    project.write("note.txt", "one\n2\n")
    assert "[This will make no change to note.txt.]" in project.run(NOTE).err
    (project / "note.txt").write_bytes(b"\xef\xbb\xbfone\n2\n")
    assert "[This will replace note.txt.]" in project.ditto("run", "w.yaml").err


def test_a_rejection_is_not_logged_as_a_failure(project):
    project.run(NOTE)
    project.ditto("reject", "r", "note")
    project.resume()
    words = [line.split()[1] for line in project.ditto("logs", "r").out.splitlines()]
    assert "rejected" in words and "failed" not in words
