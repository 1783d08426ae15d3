"""Web search. `Searcher.search` in `searcher.py` shows the whole path."""
