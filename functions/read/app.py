"""Reads a page."""

from scout_shared.surfaces.aws.api import ApiHandler

handler = ApiHandler("/read")
