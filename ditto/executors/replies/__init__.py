"""Models' replies that are kept for other runs, in the cache and the recording."""
