"""Turns for hosts that are not Python programs: an MCP server, the command line, and a skill."""
