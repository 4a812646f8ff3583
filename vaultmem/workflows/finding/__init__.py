"""Search, recall, and what an agent asks through MCP."""
