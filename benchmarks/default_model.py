"""Chooses the command line's default model: `fullcite ask` over the example handbook, with each candidate.

python -m benchmarks.default_model [MODEL ...]
"""

import argparse
import re
from pathlib import Path
from statistics import median
from time import perf_counter

from typer.testing import CliRunner

from benchmarks.common import print_table
from benchmarks.handbook_questions import COVERED, UNCOVERED
from fullcite import CitedAnswer
from fullcite.cli import app

HANDBOOK = Path(__file__).parents[1] / "examples" / "handbook"
MODELS = [f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M", "1.7B")]


def ask(model: str, question: str) -> tuple[CitedAnswer, float]:
    began = perf_counter()
    result = CliRunner().invoke(app, ["ask", question, str(HANDBOOK), "--json", "--model", model])
    return CitedAnswer.model_validate_json(result.stdout), perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    rows = []
    for model in parser.parse_args().models:
        covered = [(*ask(model, question), pattern) for question, pattern in COVERED.items()]
        shown = [(answer, pattern) for answer, _, pattern in covered if not answer.refusal]
        right = [answer for answer, pattern in shown if re.search(pattern, answer.text, re.IGNORECASE)]
        clean = sum(all(c.status in ("supported", "not_needed") for c in answer.claims) for answer in right)
        refused = sum(bool(ask(model, question)[0].refusal) for question in UNCOVERED)
        rows.append(
            [
                model.rpartition("/")[2],
                f"{len(right)} of {len(COVERED)}",
                clean,
                f"{refused} of {len(UNCOVERED)}",
                f"{median(seconds for _, seconds, _ in covered):.1f} s",
            ]
        )
    print_table(["model", "right", "and wholly supported", "uncovered ones refused", "median time"], rows)


if __name__ == "__main__":
    main()
