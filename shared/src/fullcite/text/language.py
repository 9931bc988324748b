"""Tells English from other languages, so that an English-only model never judges them."""

from fullcite.text.words import compiled

_ENGLISH = frozenset(
    """the of and is are was were that with from this these have has had not which their they it its you your
    be been by can must should would but or to for at on he she his what how who when does did get gets than
    there our we may each about""".split()  # noqa: SIM905
)
# Short, frequent words of languages in Latin script that are not English words too.
_OTHER = frozenset(
    """der das dem und ist sind nicht ein eine einen einer mit von zu für auf wird wurde werden welche
    welcher welches welchen wo warum wurden unter wie viele haben kann können muss müssen darf soll gibt
    kein keine nur oder wenn wer wann wir zum zur vom aus über einem eines im bei nach auch sich sie ich
    nein ja tage le les des du une est sont dans pour avec qui que pas sur au aux ont oui el los las una
    por para del es se según sí tiene tienen não os uma são têm em ao il di della che sono gli hanno è
    het een van zijn niet voor op och är att för på av det og er ikke til har jest się nie na że są je
    jsou oraz bir ve için ile bu yang dan untuk dengan adalah dari ja ei ovat az és egy nem și în este
    của là và có không ang ng mga ya wa kwa de la en""".split()  # noqa: SIM905
)
_SHARED = frozenset(("a", "an", "as", "in", "my"))
"""English words that other languages have too. They count only where nothing else does."""
_PARTICLES = r"(?<=\p{L} |, )(?:van|de|la|del|di|du)(?: der?n?| la)? (?=\p{Lu})"
"""Parts of names: "Ludwig van Beethoven"."""
_FOREIGN_SPELLING = r"(?i)\p{L}{4}(?:ung(?:en)?|[hk]eit|lich(?:e[nr]?)?|isch(?:e[nr]?)?|zion[ei]|lijke?)\b"
_LONG = 9
"""So many lower-case words in a row, with no English function word among them, are not English."""


def is_english(text: str, otherwise: bool = True) -> bool:
    """`otherwise` is the answer for names, numbers and other text that shows no language."""
    if not text.isascii():
        letters = compiled(r"\p{L}").findall(text)
        if len(compiled(r"[\p{L}--\p{Latin}--\p{Common}]").findall(text)) > max(0.15 * len(letters), 1):
            return False
    words: list[str] = compiled(r"\p{L}+").findall(compiled(_PARTICLES).sub("", text))
    if not words:
        return otherwise
    # Capitalised words are mostly names, which say nothing about the language around them.
    plain = [word for word in words if word.islower()]
    opening = words[0].lower()
    english = sum(word in _ENGLISH for word in plain) + (opening in _ENGLISH and opening != "was")
    # A lone Greek letter is a symbol.
    other = sum(word in _OTHER or not (word.isascii() or "α" <= word <= "ω") for word in plain)
    other += opening in _OTHER
    if english or other:
        return english + (english and not _SHARED.isdisjoint(plain)) >= other
    if compiled(_FOREIGN_SPELLING).search(" ".join(plain)):
        return False
    return otherwise and (len(plain) < _LONG or not _SHARED.isdisjoint(plain))
