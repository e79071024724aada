"""Sizes past which input is refused."""

MIB = 1024 * 1024

WORKFLOW_BYTES = 32 * MIB
NESTING = 100
VALUES = 5_000_000
TASKS = 1_000_000
PAYLOAD_BYTES = 64 * MIB  # one file read, command output, reply or rendered text
