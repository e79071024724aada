"""Joins the recordings of two git branches, entry by entry."""

from collections.abc import Mapping

from ditto.executors.replies.ordering import combined
from ditto.state.shapes import FileEntry, ReplyEntry

Replies = Mapping[str, ReplyEntry]
Files = Mapping[str, FileEntry]


def joined_replies(ours: Replies, theirs: Replies, ancestor: Replies) -> Replies:
    """Every reply of both. Of two replies to one request, a good one wins, then one that has changed, and then ours."""

    def better(key: str) -> ReplyEntry:
        both = ours[key], theirs.get(key, ours[key])
        return min(both, key=lambda entry: ("failed" in entry, entry == ancestor.get(key)))

    return combined({key: better(key) for key in ours}, theirs)


def joined_files(ours: Files, theirs: Files, ancestor: Files) -> Files:
    """Where both branches wrote a file anew, its entry holds both versions until a run writes the file again."""
    files = {}
    for path in ours.keys() | theirs.keys():
        our, their, before = ours.get(path), theirs.get(path), ancestor.get(path)
        if before in (our, their):
            entry = their if our == before else our
        elif our and their and our["sha256"] != their["sha256"]:
            entry = our | {"other_sha256": their["sha256"]}
            if "text" in their:
                entry["other_text"] = their["text"]
        else:
            entry = our or their
        if entry:
            files[path] = entry
    return files
