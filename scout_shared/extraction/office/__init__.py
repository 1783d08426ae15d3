"""Office documents and books. anydoc converts them, once the module for each kind has edited out what it misreads."""
