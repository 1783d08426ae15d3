"""The table of formats (`registry`), and the readers of text formats other than HTML."""
