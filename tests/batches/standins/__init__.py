"""A strict stand-in for each batch API. Each also answers live calls, as the fake that it extends does."""
