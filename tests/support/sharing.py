"""A repository of shared workflows, beside a project."""

import json

from support.project import Project
from support.walls import sh


class Library(Project):
    """Also gives the project a cache of its own."""

    def __init__(self, project, name="library"):
        super().__init__(project.folder.parent / name)
        self.folder.mkdir()
        self.url = self.folder.as_uri()
        self.cache = project.folder.parent / "cache"
        project.env["XDG_CACHE_HOME"] = str(self.cache)
        self.sh("git init -qb main")

    def sh(self, script):
        return sh(script, self.folder).strip()

    def commit(self, files=None):
        for name, content in (files or {}).items():
            self.write(name, content)
        self.head = self.sh("git add -A; git commit -qm Change --allow-empty; git rev-parse HEAD")
        return self.head

    def place(self, **changed):
        return json.dumps({"git": self.url, "commit": self.head, "path": "flow.yaml"} | changed)

    def caller(self, **changed):
        return f"tasks:\n  - id: shared\n    workflow: {self.place(**changed)}\n"

    def cached(self, name):
        return self.cache / "ditto" / "workflows" / self.head / name
