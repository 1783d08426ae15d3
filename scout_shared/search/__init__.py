"""Web search: plan the calls, fan out, merge, rank."""
