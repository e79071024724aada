"""The user's files: where a run may read and write, and how changes to them are held and applied."""
