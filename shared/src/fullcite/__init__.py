"""Every sentence of an answer carries the exact words that support it, or says that it has none."""
