"""Searches the web or a corpus."""

from scout_shared.surfaces.aws.api import ApiHandler

handler = ApiHandler("/search", "/searxng")
