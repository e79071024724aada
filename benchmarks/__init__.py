"""Speed and memory of whole processes. `make bench` runs them all; docs/reference/speed.md has the figures."""
