"""The program that parses one PDF, Word file or workbook for `documents.py`. The runner never imports it.

The libraries' objects are `Any`, since they have few type annotations.
"""
