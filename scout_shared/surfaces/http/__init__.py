"""The HTTP API, free of any server, so that Lambda and `scout serve` answer alike."""
