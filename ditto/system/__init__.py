"""Processes, files, formats and HTTP."""
