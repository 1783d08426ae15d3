"""Keeps corpora. No other function may write them."""

from scout_shared.surfaces.aws.api import ApiHandler

handler = ApiHandler("/corpus")
