"""One file for each provider: build the request, parse the reply. Neither does any I/O."""
