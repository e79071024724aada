"""`write`: putting results in the workdir, and remembering what was put there."""
