"""Turns files and pages into corpus documents.

`documents` is the entry point and works on bytes or text from anywhere. `files` and `inputs` read the local disk, so
only the command line may import them.
"""
