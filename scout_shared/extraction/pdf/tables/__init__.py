"""Finds the tables of a page, from its ruling lines and from the alignment of its text."""
