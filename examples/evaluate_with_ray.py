"""Scores a JSON Lines log with Ray Data: python examples/evaluate_with_ray.py LOG [VERIFIER]

Ray is not a dependency of FullCite. Install it with `pip install "ray[data]"`.
"""

import io
import pickle
import sys

import ray

from fullcite.evaluation import Report, Scorer, evaluate


class ScoreBatch:
    """Each actor gets a copy of the scorer, and loads its models once."""

    def __init__(self, scorer):
        self.scorer = scorer

    def __call__(self, batch):
        report = evaluate(io.StringIO("\n".join(batch["text"])), self.scorer)
        return {"report": [pickle.dumps(report).hex()]}


def evaluate_with_ray(path, scorer, workers=2):
    lines = ray.data.read_text(path)
    pool = ray.data.ActorPoolStrategy(size=workers)
    parts = lines.map_batches(ScoreBatch, fn_constructor_args=[scorer], batch_size=500, compute=pool)
    report = Report()
    for part in parts.iter_rows():
        report += pickle.loads(bytes.fromhex(part["report"]))
    return report


if __name__ == "__main__":
    verifier = sys.argv[2] if len(sys.argv) > 2 else "auto"
    print(evaluate_with_ray(sys.argv[1], Scorer(None if verifier == "none" else verifier)))
