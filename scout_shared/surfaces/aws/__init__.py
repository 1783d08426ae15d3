"""Scout on Lambda. Powertools logs to standard output, so it is imported here and nowhere else."""
