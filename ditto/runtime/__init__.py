"""Carries a run from its journal to its result."""
