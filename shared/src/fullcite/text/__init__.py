"""Facts about text that every stage shares: sentences, words and Markdown structure."""
