"""Finds the passages that bear on a question, with BM25."""

from collections.abc import Sequence

from fullcite.cli.library import File
from fullcite.cli.passages import as_source, passages_of
from fullcite.text.words import content_words, root
from fullcite.types.source import Source

PASSAGE_LENGTH = 800
"""In characters."""


def retrieve(question: str, files: Sequence[File], limit: int) -> tuple[list[Source], list[str]]:
    """The best passages, and a note on each file that matched as well but is not in effect."""
    passages = [(file, passage) for file in files for passage in passages_of(file, PASSAGE_LENGTH)]
    texts = [f"{file.about.title}\n{passage.section or ''}\n{passage.text}" for file, passage in passages]
    ranked = [passages[at] for at in _ranked(question, texts)]
    notes = dict.fromkeys(file.note for file, _ in ranked[:limit] if file.left_out)
    best = [(file, passage) for file, passage in ranked if not file.left_out][:limit]
    return [as_source(*found) for found in best], list(notes)


def _ranked(question: str, texts: Sequence[str]) -> list[int]:
    """The positions of the texts that share a word with the question, best first."""
    import bm25s

    terms = _Terms(question)
    corpus = [list(map(terms.__getitem__, content_words(text))) for text in texts]
    if not any(terms.values()):
        return []
    index = bm25s.BM25()
    index.index(bm25s.tokenization.Tokenized(corpus, dict(terms.asked)), show_progress=False)
    scores = index.get_scores([term for term in terms.asked if term])
    return [at for at in (-scores).argsort(kind="stable") if scores[at] > 0]


class _Terms(dict[str, int]):
    """From a word to its term's number. Words not asked for only add length, so they all share 0."""

    def __init__(self, question: str) -> None:
        asked = dict.fromkeys(["", *map(_term, content_words(question))])
        self.asked = {term: number for number, term in enumerate(asked)}

    def __missing__(self, word: str) -> int:
        self[word] = number = self.asked.get(_term(word), 0)
        return number


def _term(word: str) -> str:
    """Six letters stand in for a stemmer in any language, and spare the half second of importing NLTK."""
    return root(word)[:6] if word.isalpha() else word
