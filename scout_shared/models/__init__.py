"""Requests and replies as they cross a surface, one file for each operation."""
