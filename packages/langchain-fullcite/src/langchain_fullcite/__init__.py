"""Verified, sentence-level citations for LangChain."""
