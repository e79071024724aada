"""Talks to a model: the turns, the tools, and the checks on its work."""
