"""Reads a page by the cheapest route that yields its content."""
