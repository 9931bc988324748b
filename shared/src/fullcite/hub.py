"""Loads transformers models by hub name or folder, once per process."""

import os
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from threading import Lock
from typing import Any, NamedTuple

from fullcite.types.errors import ModelError

_loading = Lock()


class Loaded(NamedTuple):
    model: Any
    tokenizer: Any
    lock: Lock
    """Hold it while using either: everyone who loads this name shares them."""


def can_run_locally() -> bool:
    return all(find_spec(package) for package in ("torch", "transformers"))


def need_local(name: str) -> None:
    if not can_run_locally():
        raise ModelError(
            f"Running {name!r} needs torch and transformers. Install FullCite with its extra `local`."
        )


def warm_up(part: object) -> None:
    """Load its local model, if it has one, so that a wrong name stops a run before it starts."""
    if method := getattr(part, "warm_up", None):
        method()


def as_text(tokenizer: Any, text: str) -> str:
    """Text of the same length with no control token, such as "[SEP]", and no lone surrogate."""
    # DeBERTa's tokenizer ignores `split_special_tokens`.
    for token in tokenizer.all_special_tokens:
        text = text.replace(token, f"({token[1:]}")
    return text.encode(errors="replace").decode()


def load(name: str, auto_class: str, dtype: str | None = None, revision: str | None = None) -> Loaded:
    """Load `name` with a transformers class such as "AutoModelForCausalLM", on the best device."""
    with _loading:
        return _load(name, auto_class, dtype, revision)


@lru_cache(maxsize=8)
def _load(name: str, auto_class: str, dtype: str | None, revision: str | None) -> Loaded:
    need_local(name)
    is_path = os.path.isabs(name) or name.startswith((".", "~")) or name.count("/") > 1
    if is_path and not os.path.isdir(name):
        raise ModelError(f"There is no folder {name!r}. Give a model's folder, or its hub name.")
    import torch

    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        model, tokenizer = _read(name, auto_class, dtype or _fastest_dtype(device), revision)
    except (OSError, ValueError) as error:
        raise ModelError(
            f"Could not load the model {name!r}. Check the name or folder. If you are offline, run "
            f"`hf download {name}{f' --revision {revision}' if revision else ''}` where there is a network, "
            f"and copy the cache here. Cause: {error}"
        ) from error
    return Loaded(model.to(device).eval(), tokenizer, Lock())


def _read(name: str, auto_class: str, dtype: str, revision: str | None) -> tuple[Any, Any]:
    import transformers
    from huggingface_hub import try_to_load_from_cache

    def read(offline: bool) -> tuple[Any, Any]:
        options: dict[str, Any] = {"revision": revision, "local_files_only": offline}
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
        return getattr(transformers, auto_class).from_pretrained(name, dtype=dtype, **options), tokenizer

    # Without a network, asking the hub for updates takes minutes to fail.
    if not os.path.isdir(name) and isinstance(
        try_to_load_from_cache(name, "tokenizer_config.json", revision=revision), str
    ):
        with suppress(OSError, ValueError):
            return read(offline=True)
    return read(offline=False)


def _fastest_dtype(device: Any) -> str:
    import torch

    # Without hardware support, bfloat16 is slower than float32.
    if device.type == "cuda":
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float32"
    return "bfloat16" if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else "float32"
