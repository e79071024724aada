"""Evals: an eval file becomes an ordinary graph of tasks, whose last task is the report."""
