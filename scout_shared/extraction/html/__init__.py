"""A parsed page to Markdown: walk it into blocks, choose the main content, write it out."""
