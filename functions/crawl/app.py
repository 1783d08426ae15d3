"""Starts, shows and cancels crawls."""

from scout_shared.surfaces.aws.handlers import ApiHandler

handler = ApiHandler("/crawl")
