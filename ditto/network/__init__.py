"""HTTP requests, for tasks, tools and providers."""
