"""A user's own documents: kept for good, and searched with BM25."""
