"""Plain-text tools: cleaning, words, passages and ranking. No I/O."""
