"""Reads a page, or maps a site."""

from scout_shared.surfaces.aws.handlers import ApiHandler

handler = ApiHandler("/read", "/map", "/jina")
