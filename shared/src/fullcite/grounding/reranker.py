"""A neural model that scores how well a text bears on a query."""

from collections.abc import Sequence

from fullcite.hub import Loaded, load
from fullcite.text.language import is_english

DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"

_WINDOW = 512
_BATCH_TOKENS = 2048


class Reranker:
    """A cross-encoder, by hub name or folder. It is loaded on first use.

    The default knows only English, so it hands text in any other language to `MULTILINGUAL_RERANKER`.
    """

    def __init__(self, name: str = DEFAULT_RERANKER) -> None:
        self.name = name

    def warm_up(self) -> None:
        self.score("warm", ["up"])

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """One score from 0 to 1 for each text. A long text or query is scored by its best window."""
        if not texts:
            return []
        # All texts go to one model, so that their scores can be compared.
        foreign = self.name == DEFAULT_RERANKER and not _mostly_english(query, texts)
        loaded = load(MULTILINGUAL_RERANKER if foreign else self.name, "AutoModelForSequenceClassification")
        with loaded.lock:
            window = min(loaded.tokenizer.model_max_length, _WINDOW) - 16
            pairs = [
                (question, passage, position)
                for question, size in _windows(loaded, [query], window // 2)[0]
                for position, passages in enumerate(_windows(loaded, texts, window - size))
                for passage, _ in passages
            ]
            pairs.sort(key=lambda pair: len(pair[0]) + len(pair[1]))
            scores = [0.0] * len(texts)
            step = max(_BATCH_TOKENS * 4 // (len(pairs[-1][0]) + len(pairs[-1][1]) + 1), 1)
            for at in range(0, len(pairs), step):
                questions, passages, positions = zip(*pairs[at : at + step], strict=True)
                for position, score in zip(positions, _run(loaded, questions, passages), strict=True):
                    scores[position] = max(scores[position], score)
        return scores


def _mostly_english(query: str, texts: Sequence[str]) -> bool:
    """One stray foreign line among many is not worth a second model."""
    return is_english(query[:1000]) and 5 * sum(not is_english(text[:1000]) for text in texts) <= len(texts)


def _windows(loaded: Loaded, texts: Sequence[str], size: int) -> list[list[tuple[str, int]]]:
    """Each text as overlapping pieces of at most `size` tokens, with their token counts."""
    texts = [text.encode(errors="replace").decode() for text in texts]
    encoded = loaded.tokenizer(texts, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    overlap = size // 4
    return [
        [
            (text[piece[0][0] : piece[-1][1]] if piece else "", len(piece))
            for at in range(0, max(len(offsets) - overlap, 1), size - overlap)
            for piece in [offsets[at : at + size]]
        ]
        for text, offsets in zip(texts, encoded["offset_mapping"], strict=True)
    ]


def _run(loaded: Loaded, queries: Sequence[str], texts: Sequence[str]) -> list[float]:
    import torch

    # "[SEP]" in a source is text, not a separator.
    inputs = loaded.tokenizer(
        list(queries),
        list(texts),
        padding=True,
        truncation=True,
        split_special_tokens=True,
        return_tensors="pt",
    )
    with torch.inference_mode():
        logits = loaded.model(**inputs.to(loaded.model.device)).logits.double()
    if logits.shape[1] == 1:
        scores: list[float] = logits[:, 0].sigmoid().tolist()
    else:
        labels = {label.lower(): column for column, label in loaded.model.config.id2label.items()}
        scores = logits.softmax(1)[:, labels.get("entailment", -1)].tolist()
    return scores
