"""Splits an answer into claims and checks each against passages. No I/O."""
