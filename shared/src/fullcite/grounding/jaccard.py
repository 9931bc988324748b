"""The alignment rule of the FullCite paper: the window of words most like the quote, by Jaccard index."""

from fullcite.grounding.document import Match
from fullcite.text.words import blank_markup, squeeze, word_spans

THRESHOLD = 0.7


def best_windows(text: str, quote: str) -> list[Match]:
    """The windows with the highest index, if it reaches the threshold. Of those, the shortest."""
    wanted = {squeeze(quote[start:end]) for start, end in word_spans(quote)}
    text = blank_markup(text)
    spans = list(word_spans(text))
    words = [squeeze(text[start:end]) for start, end in spans]
    best = THRESHOLD, -len(words)
    windows: list[Match] = []
    for first, opening in enumerate(words):
        if opening not in wanted:
            continue
        shared: set[str] = set()
        foreign: set[str] = set()
        for last in range(first, len(words)):
            word = words[last]
            # Once the opening word comes again, a later start gives the same set from fewer words.
            if (word == opening and last > first) or len(wanted) / (len(wanted) + len(foreign)) < best[0]:
                break
            (shared if word in wanted else foreign).add(word)
            merit = len(shared) / (len(wanted) + len(foreign)), first - last
            if merit > best:
                best, windows = merit, []
            if merit == best and len(windows) < 1000:
                windows.append(Match(spans[first][0], spans[last][1], merit[0]))
    return windows
