"""Sizes past which input is refused. `benchmarks/limits.py` checks that input just below each needs under 1 GB."""

MIB = 1024 * 1024

PAYLOAD_BYTES = 64 * MIB  # any file that is read, a model's reply with its framing, or one step's changes to a copy
TEXT_BYTES = 32 * MIB  # a file that is read as text or data, a document's text, or rendered text
OUTPUT_BYTES = 16 * MIB  # what a command prints, or the body of an HTTP reply
DATA_BYTES = 128 * MIB  # what a template gives, which may gather the outputs of many tasks
WORKFLOW_BYTES = 4 * MIB

NESTING = 100
VALUES = 2_000_000  # in JSON, or cells in a table
YAML_NODES = 500_000  # keys and values, each of which is kept with its position
ROWS = 500_000  # in a table, or lists and mappings in JSON
TASKS = 250_000

PAGES = 10_000
UNPACKED_BYTES = 256 * MIB  # of a workbook or a Word file, which are ZIP files
DOCUMENT_MEMORY = 1024 * MIB  # for parsing one of those, or a PDF
DOCUMENT_SECONDS = 20  # of CPU time for the same, and ten more for each MiB
