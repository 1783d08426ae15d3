"""Reads amounts, units, dates and times in text, however they are spelled, and compares them."""
