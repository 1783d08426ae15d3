"""Serves the console, the API's description and its health, and answers unknown routes."""

from scout_shared.surfaces.aws.api import ApiHandler

handler = ApiHandler("/", "/console", "/openapi.json", "/health", "/ready", "/status")
