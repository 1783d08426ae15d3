"""Entry points: HTTP, Lambda, MCP, the command line and Python. All of them call `operations`."""
