"""Checks the figures of a claim against the cells that it names, and does its sums again."""
