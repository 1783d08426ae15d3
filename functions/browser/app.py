"""Renders pages in Chromium for the read function."""

from scout_shared.surfaces.aws.browser import BrowserFunction

handler = BrowserFunction()
