"""Classifies a table with DocETL. Usage: docetl_rows.py BASE_URL IN.csv OUT.csv"""

import os
import sys

import offline

url, source, target = sys.argv[1:]
offline.prepare()
os.environ.update(OPENAI_BASE_URL=url, OPENAI_API_KEY="none")

import docetl  # noqa: E402

docetl.default_model = "openai/gpt-4o-mini"
docetl.max_threads = 64
docetl.read_csv(source).map(
    prompt="Classify this ticket: {{ input.text }}",
    output={"schema": {"label": "enum[billing, bug, other]"}},
).write_csv(target)
