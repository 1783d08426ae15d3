"""Serves the calls that both search and read."""

from scout_shared.surfaces.aws.handlers import ApiHandler

handler = ApiHandler("/research", "/verify", "/tavily", "/v2", "/exa")
