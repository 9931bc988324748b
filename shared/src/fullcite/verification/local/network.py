"""The checker's network: a frozen DeBERTa-v3 that reads passages, and an adapted one that reads claims.

A claim attends to the passages, but they never attend to it. So a passage is read once for all the claims
that need it, and no claim's verdict depends on another's. transformers' forward pass cannot do that.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch.nn.functional import gelu, linear

VERDICTS = ("supported", "no_claim", "baseless", "conflict")
HINTS = 7
"""For each token of a claim: it is context; it is in view, alone, with the token before, and with the two
before; it names a field that is yes, one that is no, and one that is unknown."""

_ADAPTED_LAYERS = 8
_RANK = 16
_SHORTEST = 28
_DISTANCE = 60
"""To a claim, every passage token stands this far back, so that the passages' order does not matter."""
_LINEARS = {
    "query": "attention.self.query_proj",
    "key": "attention.self.key_proj",
    "value": "attention.self.value_proj",
    "mix": "attention.output.dense",
    "up": "intermediate.dense",
    "down": "output.dense",
}
_UNIT_HINTS = 4


class Memory(NamedTuple):
    """What each layer's heads see of some passages: layers, heads, tokens."""

    keys: Any
    values: Any
    pulls: Any
    """What a key adds to any query's score, from its distance."""

    @staticmethod
    def join(parts: Sequence[Memory]) -> Memory:
        return Memory(*(torch.cat(tensors, 2) for tensors in zip(*parts, strict=True)))


class Query(NamedTuple):
    """A claim, and how it stands to the units in a `Memory`."""

    ids: list[int]
    hints: Any
    """Tokens by `HINTS`."""
    own: Any
    """Which tokens are the claim's own words."""
    unit_hints: Any
    """For each unit: its share of the claim's words, that against the best, what it alone has, its size."""
    hidden: Any
    """0 for each unit in view, and minus infinity for the others."""


class Logits(NamedTuple):
    verdict: Any
    faults: Any
    """For each token."""
    evidence: Any
    """For each unit."""


class Network:
    def __init__(self, model: Any, weights: dict[str, Any] | None = None) -> None:
        """`model` is a `DebertaV2ForSequenceClassification`, which is left as it is."""
        self._model, self._heads = model, model.config.num_attention_heads
        self._layers = model.deberta.encoder.layer
        self._first_adapted = len(self._layers) - _ADAPTED_LAYERS
        self._scale = (3 * model.config.hidden_size / self._heads) ** -0.5
        self.weights = {
            name: part.float().to(model.device) for name, part in (weights or self._new()).items()
        }
        with torch.no_grad():
            table = model.deberta.encoder.get_rel_embedding()
            self._middle = len(table) // 2
            self._positions = [
                [self._by_head(project(table)) for project in (own.key_proj, own.query_proj)]
                for own in (layer.attention.self for layer in self._layers)
            ]

    def _new(self) -> dict[str, Any]:
        """Untrained weights, with which the network follows the encoder's own verdict."""
        size, layers = self._model.config.hidden_size, len(self._layers)
        features = 2 * layers * self._heads + _UNIT_HINTS
        weights = {
            "focus": torch.tensor([1.5, 0.0]).repeat(layers, self._heads, 1),
            "hints": torch.zeros(size, HINTS),
            "faults": torch.zeros(1, 2 * size + HINTS + 1),
            "verdict": torch.zeros(len(VERDICTS), 2 * size + 1),
            "votes": torch.tensor([[0.3, 0.0], [0.0, 0.0], [0.0, 0.4], [0.0, 0.4]]),
            "evidence.hidden": torch.randn(64, features + 1) * features**-0.5,
            "evidence": torch.zeros(1, 65),
        }
        weights["faults"][0, -1] = weights["evidence"][0, -1] = -2.5
        for at in range(self._first_adapted, layers):
            for name, path in _LINEARS.items():
                outputs, inputs = self._layers[at].get_submodule(path).weight.shape
                weights[f"{at}.{name}.in"] = torch.randn(_RANK, inputs) * inputs**-0.5
                weights[f"{at}.{name}.out"] = torch.zeros(outputs, _RANK)
        return weights

    def read(self, ids: list[int]) -> Memory:
        """One passage."""
        # The encoder garbles a text of a few words, so it reads several copies, and one is kept.
        repeated = ids[:1] + ids[1:-1] * (_SHORTEST // len(ids) + 1) + ids[-1:]
        kept = [*range(len(ids) - 1), len(repeated) - 1]
        states, places, _ = self._embed([repeated])
        layers = []
        for at, (_, asking) in enumerate(self._positions):
            key, value = (self._by_head(self._linear(at, name, states)) for name in ("key", "value"))
            pull = (key @ asking[:, self._middle + _DISTANCE, :, None])[..., 0]
            layers.append((key[:, kept], value[:, kept], pull[:, kept]))
            if at + 1 < len(self._layers):
                query = self._by_head(self._linear(at, "query", states)) * self._scale
                scores = self._scores(at, query, key, places)
                states = self._finish(at, states, scores.softmax(-1) @ value)
        return Memory(*map(torch.stack, zip(*layers, strict=True)))

    def ask(self, queries: Sequence[Query], memory: Memory, homes: Any) -> list[Logits]:
        """`homes` gives each token of the memory its unit."""
        weights, device, lengths = self.weights, self._model.device, [len(query.ids) for query in queries]
        states, places, apart = self._embed([query.ids for query in queries])
        homes, hints = homes.to(device), torch.cat([query.hints for query in queries]).to(device)
        owners = torch.arange(len(queries)).repeat_interleave(torch.tensor(lengths)).to(device)
        unit_hints = torch.stack([query.unit_hints for query in queries]).to(device)
        hidden = torch.stack([query.hidden for query in queries]).to(device)
        members = torch.nn.functional.one_hot(homes, hidden.shape[1]).to(states)
        near, unseen = unit_hints[:, homes, 1] - 1, hidden[:, homes]
        attention, earlier = [], states
        for at, (keyed, _) in enumerate(self._positions):
            adapted = at >= self._first_adapted
            if at == self._first_adapted:
                states = states + linear(hints, weights["hints"]).to(states)
            query, key, value = (
                self._by_head(self._linear(at, name, states, adapted)) for name in ("query", "key", "value")
            )
            query = query * self._scale
            # Each head learns how much to favour the units that share the claim's words, and sources at all.
            focus = (weights["focus"][at] if adapted else weights["focus"][at].detach())[..., None, None]
            bias = focus[:, 0] * near + focus[:, 1] + unseen + self._scale * memory.pulls[at][:, None]
            far = memory.keys[at] + keyed[:, self._middle + _DISTANCE, None]
            outward = bias.to(states)[:, owners].baddbmm(query, far.mT)
            shares = torch.cat([outward, self._scores(at, query, key, places) + apart], -1).softmax(-1)
            outward, inward = shares.split([len(homes), len(states)], -1)
            attention.append(outward.detach() @ members)
            states = self._finish(at, states, outward @ memory.values[at] + inward @ value, adapted)
            earlier = states if at == len(self._layers) - 4 else earlier
        tokens = torch.cat([states.float(), earlier.float()], 1)
        faults = _dense(torch.cat([tokens, hints], 1), weights["faults"])[:, 0]
        parts = tokens.split(lengths), faults.split(lengths), torch.cat(attention).float().split(lengths, 1)
        return [self._decide(*each) for each in zip(queries, *parts, unit_hints, hidden, strict=True)]

    def _decide(
        self, query: Query, tokens: Any, faults: Any, attention: Any, hints: Any, hidden: Any
    ) -> Logits:
        weights, size = self.weights, self._model.config.hidden_size
        model, own = self._model, query.own.to(tokens.device)
        entailed = model.classifier(model.pooler(tokens[None, :1, :size].to(model.dtype)))[0].float()
        votes = torch.stack([entailed[0] - entailed[1:].logsumexp(0), faults[own].logsumexp(0)])
        pooled = torch.cat([tokens[0, :size], tokens[own, size:].mean(0)])
        looked = torch.cat([attention[:, own].mean(1), attention[:, own].amax(1)]).T
        features = torch.cat([(looked + 1e-3).log() / 2 + 2, 2 * hints], 1)
        evidence = _dense(gelu(_dense(features, weights["evidence.hidden"])), weights["evidence"])[:, 0]
        return Logits(
            _dense(pooled, weights["verdict"]) + weights["votes"] @ votes, faults, evidence + hidden
        )

    def _embed(self, texts: Sequence[list[int]]) -> tuple[Any, Any, Any]:
        """Texts are packed without padding: their states, relative places, and what keeps them apart."""
        backbone, device = self._model.deberta, self._model.device
        ids = torch.tensor([token for text in texts for token in text], device=device)
        states = backbone.embeddings.LayerNorm(backbone.embeddings.word_embeddings(ids))
        distances = [backbone.encoder.get_rel_pos(part)[0] for part in states.split(list(map(len, texts)))]
        places = (torch.block_diag(*distances) + self._middle).clamp(0, 2 * self._middle - 1)
        apart = torch.block_diag(*(torch.ones_like(part, dtype=states.dtype) for part in distances)).log()
        return states, places, apart

    def _scores(self, at: int, query: Any, key: Any, places: Any) -> Any:
        """DeBERTa's attention: content to content, to position, and from position."""
        low, high = int(places.min()), int(places.max()) + 1
        keyed, asking = (table[:, low:high].mT for table in self._positions[at])
        places = (places - low).expand(self._heads, -1, -1)
        by_place = (query @ keyed).gather(2, places) + (key * self._scale @ asking).gather(2, places.mT).mT
        return by_place.baddbmm(query, key.mT)

    def _finish(self, at: int, states: Any, mixed: Any, adapted: bool = False) -> Any:
        layer, mixed = self._layers[at], mixed.transpose(0, 1).flatten(1)
        states = layer.attention.output.LayerNorm(states + self._linear(at, "mix", mixed, adapted))
        wide = gelu(self._linear(at, "up", states, adapted))
        return layer.output.LayerNorm(states + self._linear(at, "down", wide, adapted))

    def _linear(self, at: int, name: str, states: Any, adapted: bool = False) -> Any:
        result = self._layers[at].get_submodule(_LINEARS[name])(states)
        if not adapted:
            return result
        inward, outward = (self.weights[f"{at}.{name}.{side}"].to(states) for side in ("in", "out"))
        return result.addmm(linear(states, inward), outward.T)

    def _by_head(self, states: Any) -> Any:
        return states.unflatten(1, (self._heads, -1)).transpose(0, 1).contiguous()


def _dense(inputs: Any, weight: Any) -> Any:
    """The weight's last column is the bias."""
    return linear(inputs, weight[:, :-1], weight[:, -1])
