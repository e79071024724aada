"""Speed and memory, measured on whole processes. `make bench` runs them all; docs/speed.md has the figures."""
