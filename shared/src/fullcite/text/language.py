"""Tells English from other languages, so that an English-only model never judges them."""

from fullcite.text.lexicon import FOREIGN_STOP_WORDS, STOP_WORDS
from fullcite.text.words import UNSPACED, compiled, words

_ENGLISH = frozenset(
    """the of and is are was were that with from this these have has had not which their they it its you your
    be been by can must should would but or to for at on he she his what how who when does did get gets than
    there our we may each about""".split()  # noqa: SIM905
)
# Short, frequent words of languages in Latin script.
_OTHER = FOREIGN_STOP_WORDS | frozenset(
    """der das dem den und ist sind nicht ein eine einen einer mit von zu für auf wird wurde werden welche
    welcher welches welchen wessen wo warum wurden unter wie viele können muss müssen darf soll gibt als
    kein keine oder wenn wer wann zum zur aus über einem eines im bei nach auch sich sie durch dann
    nein ja tage le les des du une est et sont dans qui que pas sur au aux oui el los las una y con sin
    por del se según sí tiene tienen debe puede não são têm il è niet är för på ikke się nie że są je
    jsou oraz için ei ovat az és egy nem și în của là và có không ang ng mga ya wa kwa de la en""".split()  # noqa: SIM905
)
_SHARED = frozenset(("a", "an", "as", "in", "my"))
"""English words that other languages have too. They count only beside one that is English alone."""
_DOUBTFUL = frozenset("van par del pour die hat war man son met den con sin com bis".split())  # noqa: SIM905
"""Foreign words that English has too. Those of two letters are all in doubt: "de facto", "import os"."""
_ARTICLES = frozenset(("der", "das", "los", "las", "les"))
"""They open names that English uses: "Los Angeles", "Der Spiegel"."""

# Not a part of an address, an identifier or a call. French and Italian join articles on: "l'eau".
_WORD = (
    r"""(?<=(?:^|\s)[\p{Ps}\p{Pi}"'¿¡*_]{0,5}|": ?")"""
    r"""((?:(?i:[ldjn]|qu|[a-z]{1,3}ll)['’])?\p{L}[\p{L}\p{M}]*+)"""
    r"""(?=([ \xa0][\p{Ps}\p{Pi}"$€£]?[\p{L}\d])|[\p{Pe}\p{Pf}"'.,;:!?*_]*+(?:\s|$))"""
)
_PARTICLES = (
    r"(?<=\p{Lu}[\p{L}.]* |, )(?:v[ao]n|d[aeiou]s?|del|della|la|le|el|für|zu)"
    r"(?: de[nr]?| l[ao]s?)? (?=\p{Lu})"
)
"""Parts of names: "Ludwig van Beethoven"."""
_OTHER_SCRIPT = rf"[{UNSPACED}]{{1,2}}|(?!\p{{Greek}}(?!\p{{Greek}}))[\p{{L}}--\p{{Latin}}--\p{{Common}}]\w*"
"""About one word. A lone Greek letter is a symbol."""
_FOREIGN_LETTER = r"[\p{Latin}--[a-zéèêûïçñµªºﬁﬂﬀﬃﬄ]]"
"""English has borrowed the other accents, with "café" and "naïve"."""
_FOREIGN_SPELLING = (
    r"'|’|ij|aa|uu|sch[lmnrtw]|tzt|...(?:ung(?:en)?|[hk]eit|(?:lich|isch)(?:e[nmrs]?)?|iert(?:en?)?|lijke?)$"
)


def is_english(text: str, otherwise: bool = True) -> bool:
    """False only on evidence of another language. Code, data, names and numbers give `otherwise`."""
    found: list[tuple[str, str]] = compiled(_WORD).findall(compiled(_PARTICLES).sub("", text))
    # Capitalised words are mostly names, which say nothing about the language around them.
    plain = [(word, following) for word, following in found if word.islower()]
    opening = found[0][0].lower() if found and found[0][0].istitle() else ""
    english = sum(word in _ENGLISH for word, _ in plain) + (opening in _ENGLISH and opening != "was")
    english += bool(english) and any(word in _SHARED for word, _ in plain)
    if not text.isascii() and _is_in_other_script(text, english):
        return False
    other = sum(_foreignness(word, bool(following)) for word, following in plain)
    if opening in _OTHER:
        opens_name = found[0][1].strip().isupper() and (not plain or opening in _ARTICLES)
        other += _foreignness(opening, True) / (2 if opens_name else 1)
    if other >= max(1, 0.12 * len(plain)) and other > english:
        return False
    return bool(english) or otherwise


def _is_in_other_script(text: str, english: int) -> bool:
    other: list[str] = compiled(_OTHER_SCRIPT).findall(text)
    latin = len(compiled(r"[a-z]{2,}").findall(text))
    # A word or two, with no grammar about them, are a name: "Tokyo (東京都)".
    is_name = latin and len(other) <= 2 and "。" not in text and STOP_WORDS.isdisjoint(words(" ".join(other)))
    return not is_name and len(other) > max(english, 0.15 * latin)


def _foreignness(word: str, runs_on: bool) -> float:
    """1 is enough for a short text. A word that no other follows may be a key, a code or a table's cell."""
    if word in _OTHER and runs_on:
        return 0.5 if word in _DOUBTFUL or (len(word) < 3 and word.isascii()) else 1
    if not word.isascii() and compiled(_FOREIGN_LETTER).search(word):
        return 1 if runs_on else 0.5
    if compiled(_FOREIGN_SPELLING).search(word):
        return 0.5
    # Few English words end so, and most words do in Italian, Finnish or Swahili.
    return 0.3 * (len(word) > 3 and (not word.isascii() or (runs_on and word[-1] in "aiou")))
