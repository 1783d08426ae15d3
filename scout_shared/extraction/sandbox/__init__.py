"""Keeps a slow or hostile file from blocking or crashing the process that serves requests."""
