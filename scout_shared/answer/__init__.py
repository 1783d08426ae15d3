"""Grounded answers. A model only words them: it never chooses the evidence, and every sentence is verified."""
