"""Serves the tools over MCP."""

from scout_shared.surfaces.aws.api import ApiHandler

handler = ApiHandler("/mcp")
