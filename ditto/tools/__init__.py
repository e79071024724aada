"""What agents can do besides answer: one module for each family of tools."""
