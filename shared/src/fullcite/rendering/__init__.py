"""From a cited answer to what a reader sees."""
