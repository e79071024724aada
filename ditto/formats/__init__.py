"""Data to and from text: JSON, YAML, tables and JSON Schema."""
