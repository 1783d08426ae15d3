"""The `scout corpus` commands."""
