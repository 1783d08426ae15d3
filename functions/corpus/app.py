"""Keeps corpora. No other function may write them."""

from scout_shared.surfaces.aws.handlers import ApiHandler

handler = ApiHandler("/corpus")
