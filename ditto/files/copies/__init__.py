"""A task's private copy of the user's repository."""
