"""Grounded answers. A language model writes them, but never selects the evidence, and each sentence is verified."""
