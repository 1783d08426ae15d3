"""A user's own documents, stored in immutable segments and searched with BM25. Start at corpora.py."""
