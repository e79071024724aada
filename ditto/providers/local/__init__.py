"""The `local/` provider: llama.cpp's server, embedded, so it needs no adapter of its own."""
