"""Runs the ranking and claim models for the other functions."""

from scout_shared.surfaces.aws.encoders import EncodersFunction

handler = EncodersFunction()
