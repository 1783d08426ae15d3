"""Trains the main-content model and measures the HTML reader. See docs/reading-quality.md."""
