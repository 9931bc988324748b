"""What the gate reads of a source, and the requests that its reranker cannot judge."""

from fullcite.text.words import content_roots, content_words, root
from fullcite.types.source import Source

DEFAULT_GATE_THRESHOLD = 0.22
"""For the default reranker only. `python -m benchmarks.gate` fits it."""

_ASKING = (
    "summarise summarize summary overview outline explain describe list tell give show say says know please "
    "rules policy policies details information main key points"
)
_LONGEST_TOPIC = 3


def gate_text(source: Source) -> str:
    """A chunk often names its subject only in its headings."""
    return "\n".join(filter(None, (source.title, source.section, source.text)))


def is_topic_of(question: str, source: Source) -> bool:
    """Whether this is a request such as "Summarise the travel rules", about something that the source names.

    The reranker was trained on questions with one answer, and scores these near zero against any text.
    """
    asked, asking = content_words(question), set(_ASKING.split())
    topic = {root(word) for word in asked if word not in asking}
    is_broad = not asking.isdisjoint(asked) and len(topic) <= _LONGEST_TOPIC
    return is_broad and topic <= content_roots(gate_text(source))
