"""Reads a page."""

from scout_shared.surfaces.aws.handlers import ApiHandler

handler = ApiHandler("/read")
