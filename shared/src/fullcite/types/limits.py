"""How much one request may hold. Input past a limit is refused before any work is done on it."""

MAX_SOURCES = 100_000
MAX_SOURCE_CHARACTERS = 50_000_000
"""Of all a request's sources together."""
MAX_ANSWER_CHARACTERS = 1_000_000
"""Of an answer, a claim, a quote or a question."""
