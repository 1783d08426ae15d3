"""Tries each search provider on a schedule."""

from scout_shared.surfaces.aws.probe import ProbeHandler

handler = ProbeHandler()
