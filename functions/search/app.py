"""Searches the web or a corpus."""

from scout_shared.surfaces.aws.handlers import ApiHandler

handler = ApiHandler("/search", "/searxng")
