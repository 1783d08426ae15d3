"""Tries each search provider on a schedule."""

from scout_shared.surfaces.aws.handlers import ProbeHandler

handler = ProbeHandler()
