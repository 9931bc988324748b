"""Prompts, constraints and the models that write the answer."""
