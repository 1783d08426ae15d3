"""Bytes to a `Document`: HTML, PDF, Markdown, text, JSON, CSV and feeds. No network."""
