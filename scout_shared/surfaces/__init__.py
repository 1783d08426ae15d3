"""The ways in: HTTP, Lambda, MCP, the command line and Python. All of them go through `operations`."""
