"""The checker's two encoders, and where their trained weights lie."""

from pathlib import Path
from typing import NamedTuple


class Model(NamedTuple):
    name: str
    encoder: str
    revision: str
    """The weights fit this revision alone."""

    @property
    def weights(self) -> Path:
        return Path(__file__).with_name(f"{self.name}.safetensors")


ENGLISH = Model(
    "fullcite-checker-en",
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
    "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
)
MULTILINGUAL = Model(
    "fullcite-checker-multilingual",
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
    "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
)
