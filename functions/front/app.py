"""Serves the console, the API's description, its health and where to sign in, and answers unknown routes."""

from scout_shared.surfaces.aws.handlers import ApiHandler

handler = ApiHandler("/", "/console", "/openapi.json", "/health", "/ready", "/status", "/.well-known")
