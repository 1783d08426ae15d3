"""Readers for text that is not HTML."""
