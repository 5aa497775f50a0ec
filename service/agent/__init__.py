"""MCP servers on the user's machine. Only commands import this: a service starts no program."""
