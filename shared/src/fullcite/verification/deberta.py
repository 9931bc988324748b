"""DeBERTa-v3's forward pass without the work that does not depend on the input.

transformers projects all 512 relative positions again in every layer of every call, which costs as much
as reading 85 more tokens. Here they are projected once, pairs are packed without padding, and the last
layer is computed for the classified token alone.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention


def is_deberta_v3(config: Any) -> bool:
    return bool(
        config.model_type == "deberta-v2"
        and getattr(config, "share_att_key", False)
        and getattr(config, "relative_attention", False)
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and not config.position_biased_input
        and not config.type_vocab_size
        and not getattr(config, "conv_kernel_size", 0)
    )


class Deberta:
    """Gives the logits of a `DebertaV2ForSequenceClassification`, with its own weights."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._heads = model.config.num_attention_heads
        self._scale = (3 * model.config.hidden_size / self._heads) ** -0.5
        encoder = model.deberta.encoder
        with torch.inference_mode():
            table = encoder.get_rel_embedding()
            self._middle = len(table) // 2
            self._positions = [
                [self._by_head(project(table)) * self._scale for project in (own.key_proj, own.query_proj)]
                for own in (layer.attention.self for layer in encoder.layer)
            ]

    def logits(self, inputs: Sequence[Sequence[int]]) -> Any:
        backbone, lengths = self._model.deberta, [len(ids) for ids in inputs]
        tokens = torch.tensor([[token for ids in inputs for token in ids]], device=self._model.device)
        states = backbone.embeddings.LayerNorm(backbone.embeddings.word_embeddings(tokens[0]))
        distances = [backbone.encoder.get_rel_pos(part)[0] for part in states.split(lengths)]
        places = [(distance + self._middle).clamp(0, 2 * self._middle - 1) for distance in distances]
        for layer, positions in zip(backbone.encoder.layer, self._positions, strict=True):
            own = layer.attention.self
            keys, values = own.key_proj(states).split(lengths), own.value_proj(states).split(lengths)
            if layer is backbone.encoder.layer[-1]:
                states = torch.stack([part[0] for part in states.split(lengths)])
                lengths, places = [1] * len(lengths), [place[:1] for place in places]
            pairs = zip(own.query_proj(states).split(lengths), keys, values, places, strict=True)
            attended = torch.cat([self._attend(*pair, *positions) for pair in pairs])
            states = layer.attention.output(attended, states)
            states = layer.output(layer.intermediate(states), states)
        return self._model.classifier(self._model.pooler(states[:, None]))

    def _attend(self, query: Any, key: Any, value: Any, place: Any, as_key: Any, as_query: Any) -> Any:
        query, key, value = map(self._by_head, (query, key, value))
        # Only the distances that occur in this pair are scored.
        low, high = int(place[0, -1]), int(place[-1, 0]) + 1
        index = (place - low).expand(self._heads, -1, -1)
        bias = (query @ as_key[:, low:high].mT).gather(2, index)
        bias += (key @ as_query[:, low:high].mT).gather(2, index.mT).mT
        mixed = scaled_dot_product_attention(
            query[None], key[None], value[None], bias[None], scale=self._scale
        )
        return mixed[0].transpose(0, 1).flatten(1)

    def _by_head(self, states: Any) -> Any:
        return states.unflatten(1, (self._heads, -1)).transpose(0, 1).contiguous()
