"""Serves the tools over MCP."""

from scout_shared.surfaces.aws.handlers import ApiHandler

handler = ApiHandler("/mcp")
