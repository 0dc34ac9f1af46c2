"""Faults done to real processes. tests/faults/rounds is the command."""
