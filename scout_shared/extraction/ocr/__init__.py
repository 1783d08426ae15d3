"""Recognises the text of scans and pictures."""
