"""Trains the local checker. See docs/checker.md."""
