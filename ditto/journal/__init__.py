"""The record of every run, in SQLite."""
