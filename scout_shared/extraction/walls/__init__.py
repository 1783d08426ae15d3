"""Pages that stand in for content: bot checks, consent walls, soft 404s and empty script shells."""
