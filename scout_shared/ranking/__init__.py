"""Ranking by meaning: the encoders' scores added to those for words, and the warning when nothing answers."""
