"""Runs a transformers model in this process, under a grammar that admits only source text in quotes."""
