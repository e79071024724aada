"""Sizes past which input is refused."""

MIB = 1024 * 1024

WORKFLOW_BYTES = 32 * MIB
NESTING = 100
VALUES = 5_000_000
PAGES = 10_000
UNPACKED_BYTES = 256 * MIB  # of a workbook or a Word file, which are ZIP files
DOCUMENT_MEMORY = 1024 * MIB  # for parsing one of those, or a PDF
DOCUMENT_SECONDS = 20  # of CPU time for the same, and ten more for each MiB
TASKS = 1_000_000
PAYLOAD_BYTES = 64 * MIB  # one file read, command output, reply or rendered text
