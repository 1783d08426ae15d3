"""PDF to Markdown, page by page."""
