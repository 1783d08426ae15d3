"""The named checks. Each takes a `Case` and yields its objections."""
