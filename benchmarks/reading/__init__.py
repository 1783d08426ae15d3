"""Trains the main-content model and measures the HTML reader. See docs/performance.md."""
