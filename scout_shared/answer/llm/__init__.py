"""The language models that can word an answer, one file for each provider."""
