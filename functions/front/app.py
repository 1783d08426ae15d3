"""Serves the console, the API's description and its health, and answers unknown routes."""

from scout_shared.surfaces.aws.handlers import ApiHandler

handler = ApiHandler("/", "/console", "/openapi.json", "/health", "/ready", "/status")
