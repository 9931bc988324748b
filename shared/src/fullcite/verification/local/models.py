"""The checker's two models, their thresholds, and what they say of a claim."""

from pathlib import Path
from typing import NamedTuple


class Opinion(NamedTuple):
    """All probabilities. The first four add up to one."""

    supported: float
    no_claim: float
    baseless: float
    conflict: float
    faults: list[tuple[int, int, float]]
    """For each token of the claim: its start, its end, and that it is at fault."""
    evidence: list[float]
    """For each unit in view: that the verdict rests on it."""

    @property
    def faulty(self) -> float:
        return self.baseless + self.conflict

    def backed(self, weight: float) -> Opinion:
        """Support counts only as far as some unit is evidence. The rest of it is baseless."""
        supported = self.supported * max(self.evidence) ** weight
        return self._replace(supported=supported, baseless=self.baseless + self.supported - supported)


class Thresholds(NamedTuple):
    """On the probability of a fault. `benchmarks/answers.py --fit` finds all but `word`."""

    doubt: float = 0.35
    """Below it a claim passes."""
    flag: float = 0.6
    sure: float = 0.9
    """From here a failure may cause a retry or a refusal."""
    word: float = 0.4
    """A token is blamed if it reaches this share of the likeliest token's probability."""
    backing: float = 0
    """How much weak evidence counts against support."""


class Model(NamedTuple):
    name: str
    encoder: str
    revision: str
    """The weights fit this revision alone."""
    thresholds: Thresholds = Thresholds()

    @property
    def weights(self) -> Path:
        return Path(__file__).with_name(f"{self.name}.safetensors")


ENGLISH = Model(
    "fullcite-checker-en",
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
    "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
    Thresholds(doubt=0.16, flag=0.46, sure=0.91, backing=0.5),
)
MULTILINGUAL = Model(
    "fullcite-checker-multilingual",
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
    "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
    Thresholds(doubt=0.34, flag=0.46, sure=0.76, backing=1),
)
