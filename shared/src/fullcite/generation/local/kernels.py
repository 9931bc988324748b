"""Faster bfloat16 arithmetic on a CPU, for the models that FullCite loads itself."""

from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import eager_mask

FAMILIES = ("gemma3_text", "llama", "mistral", "qwen3", "smollm3")
"""Their attention is the plain kind, and their code never reads a linear layer's weight."""

_ATTENTION = "fullcite"
_FEW_TOKENS = 6


def tune(model: Any) -> None:
    """Change the model in place, if this machine and the model allow it. The weights keep their values."""
    if (
        model.config.model_type not in FAMILIES
        or model.config._attn_implementation == _ATTENTION
        # Their layers can look ordinary, and yet hold or need more than a weight.
        or getattr(model.config, "quantization_config", None)
        or getattr(model, "peft_config", None)
        or (model.device.type, model.dtype) != ("cpu", torch.bfloat16)
        or not (torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported())
    ):
        return
    AttentionInterface.register(_ATTENTION, _attend)
    AttentionMaskInterface.register(_ATTENTION, eager_mask)
    model.set_attn_implementation(_ATTENTION)
    for name in [name for name, module in model.named_modules() if type(module) is torch.nn.Linear]:
        model.set_submodule(name, _PackedLinear(model.get_submodule(name)))


class _PackedLinear(torch.nn.Module):  # type: ignore[misc]
    """torch rearranges a weight for oneDNN on every call, which is half the cost of reading a few tokens."""

    def __init__(self, linear: Any) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 256)
        self.bias = linear.bias

    def forward(self, states: Any) -> Any:
        return torch.ops.mkldnn._linear_pointwise(states, self.packed, self.bias, "none", [], "")


def _attend(
    module: Any, query: Any, key: Any, value: Any, attention_mask: Any, scaling: float, **_: Any
) -> tuple[Any, None]:
    """Heads that share their keys are stacked, so that the keys are read once and never copied."""
    batch, heads, length, size = query.shape
    groups = key.shape[1]
    stacked = query.reshape(batch, groups, -1, size)
    mask = attention_mask.repeat(1, 1, heads // groups, 1)
    if length <= _FEW_TOKENS:
        mixed = scaled_dot_product_attention(stacked, key, value, mask, scale=scaling)
    else:
        # Twice as fast as the fused kernel, as long as the scores stay in the CPU's cache: so, by group.
        scores = (mask[:, 0].baddbmm(stacked[:, g], key[:, g].mT, alpha=scaling) for g in range(groups))
        mixed = torch.stack([each.softmax(-1) @ value[:, g] for g, each in enumerate(scores)], 1)
    return mixed.reshape(batch, heads, length, -1).transpose(1, 2), None
