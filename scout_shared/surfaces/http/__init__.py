"""The HTTP API. It depends on no server, so Lambda and `scout serve` share it."""
