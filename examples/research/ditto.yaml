# The server's maker publishes it on npm, so this needs Node.js, and ditto's `mcp` extra.
mcp_servers:
  notes:
    command: [npx, --yes, "@modelcontextprotocol/server-filesystem", notes]
