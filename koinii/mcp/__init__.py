"""The MCP server: a few of the operations as tools, on stdio or under `koinii serve`."""
