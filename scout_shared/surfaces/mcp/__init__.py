"""The Model Context Protocol, without its SDK, whose import alone takes a second."""
