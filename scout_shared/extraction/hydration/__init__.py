"""Content from the data that script-built pages carry. It is parsed, never executed."""
