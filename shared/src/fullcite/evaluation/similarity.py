"""How close each statement is in meaning to what it cites, by sentence embeddings."""

from collections.abc import Sequence
from typing import Any

from fullcite import hub
from fullcite.evaluation.protocol import Judgement, Metric, Ratio
from fullcite.evaluation.rows import Row

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
_MAX_TOKENS = 256


class Similarity:
    """The cosine of mean-pooled embeddings. It measures topic, and cannot see a changed number."""

    def __init__(self, model: str = DEFAULT_EMBEDDER) -> None:
        self.name = model
        self.metrics = {"similarity": Metric("cosine of a statement and what it cites", 1, "Support")}

    def warm_up(self) -> None:
        self._embed(["warm"])

    def judge(self, row: Row) -> Judgement:
        pairs = [
            (statement.text, cited)
            for statement in row.statements
            for r in statement.references
            if (cited := r.quote or (r.doc_id and row.source(r.doc_id).text))
        ]
        if not pairs:
            return Judgement()
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        vectors = dict(zip(texts, self._embed(texts), strict=True))
        total = sum(float(vectors[claim] @ vectors[cited]) for claim, cited in pairs)
        return Judgement({"similarity": Ratio(total, len(pairs))})

    def _embed(self, texts: Sequence[str]) -> list[Any]:
        model, tokenizer, lock = hub.load(self.name, "AutoModel", "float32")
        import torch

        vectors = []
        with lock, torch.inference_mode():
            # One at a time: claims and passages differ so in length that a batch would be mostly padding.
            for text in texts:
                tokens = tokenizer(text, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt")
                pooled = model(**tokens.to(model.device)).last_hidden_state[0].mean(0)
                vectors.append(torch.nn.functional.normalize(pooled, dim=0))
        return vectors
