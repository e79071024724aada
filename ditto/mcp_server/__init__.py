"""`ditto mcp`, which serves workflows as MCP tools. ditto's own MCP client is in `tools/`."""
