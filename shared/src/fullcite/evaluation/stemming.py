"""NLTK's stemmer, which ROUGE is defined with. Everything else uses `text.words.root`."""

from collections.abc import Callable
from functools import cache, lru_cache


@lru_cache(maxsize=10_000)
def stem(word: str) -> str:
    """The Snowball stem of a folded word. The first call imports NLTK, which takes about a second."""
    if "а" <= word[:1] <= "я":
        return _stemmer("russian")(word)
    return _stemmer("english")(word) if word.isascii() and len(word) < 40 else word


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    from nltk.stem.snowball import SnowballStemmer

    stem_word: Callable[[str], str] = SnowballStemmer(language).stem
    return stem_word
