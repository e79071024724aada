"""Reads the keys of a workflow file, and reports each mistake at its position. Every kind's `load` uses these."""
