"""The LLM judge on RAGTruth answers, from recorded replies: `python -m benchmarks.llm_judge DATA_FOLDER`.

To record another model, write its requests with `--requests FILE`, and pass its replies as `--replies FILE`:
one line each, `{"id": ..., "claims": [...]}`. Faulty words may be given as offsets into their claim.
"""

import argparse
import json
import random
from hashlib import sha256
from pathlib import Path

from benchmarks.common import read_rows, sources_of
from benchmarks.whole_answers import RAGTRUTH, answers_in, outcome_of, report
from fullcite import cite
from fullcite.types.model import Message

_EACH = 30
"""Faithful answers of each task, and as many unfaithful ones."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--replies", type=Path, default=Path(__file__).with_name("judge_replies.jsonl"))
    parser.add_argument("--requests", type=Path)
    options = parser.parse_args()
    replies = (
        {} if options.requests else {reply["id"]: reply["claims"] for reply in read_rows(options.replies)}
    )
    requests: dict[str, list[Message]] = {}

    def judge(messages: list[Message]) -> str:
        key = sha256(json.dumps(messages).encode()).hexdigest()[:8]
        requests[key], claims = messages, json.loads(messages[-1]["content"])["claims"]

        def words(entry: dict) -> list[str]:
            claim = claims[str(entry["claim"])]
            text = claim if isinstance(claim, str) else claim["text"]
            return [one if isinstance(one, str) else text[slice(*one)] for one in entry.get("faulty", ())]

        return json.dumps({"claims": [entry | {"faulty": words(entry)} for entry in replies.get(key, ())]})

    sets = {}
    for name in RAGTRUTH:
        # The prompt was worded with the other half in view.
        rows, chance = answers_in(options.data, name, "fit"), random.Random(0)
        rows = [
            one
            for kind in (True, False)
            for one in chance.sample([r for r in rows if r["faithful"] is kind], _EACH)
        ]
        sets[name] = [
            outcome_of(row, cite(row["response"], sources_of(row), row["question"], judge)) for row in rows
        ]
    if options.requests:
        lines = (json.dumps({"id": key, "messages": requests[key]}) + "\n" for key in sorted(requests))
        options.requests.write_text("".join(lines))
    elif missing := requests.keys() - replies.keys():
        raise SystemExit(
            f"{len(missing)} requests have changed since the replies were recorded. Record them again."
        )
    else:
        report(sets)


if __name__ == "__main__":
    main()
