"""Sandboxed Jinja: rendering, and finding what a template refers to."""
