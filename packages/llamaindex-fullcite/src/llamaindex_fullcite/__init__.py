"""Verified, sentence-level citations for LlamaIndex."""
