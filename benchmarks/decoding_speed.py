"""Time for the same cited answer: FullCite's loop, llguidance token by token, and prompt lookup."""

import argparse
import time
from pathlib import Path
from statistics import mean
from typing import Any

import llguidance
import llguidance.hf
import llguidance.numpy
import torch
from transformers import AutoModelForCausalLM

from benchmarks.common import Row, print_table, read_rows, sources_of
from benchmarks.constraint_cost import MODEL, substring_grammar
from benchmarks.questions import Cache
from fullcite import Citer, LocalModel, Request, hub

FILES = ("xquad_en", "bioasq", "clapnq")
METHODS = {
    "llguidance": "token by token, llguidance's substring grammar",
    "lookup": "transformers' prompt lookup, no grammar",
    "tuned": "token by token, llguidance, on FullCite's kernels",
    "fullcite": "FullCite",
}
LONGER = " Answer in two or three sentences."


class Contest:
    """FullCite writes an answer, and then each other method is made to write the same one."""

    def __init__(self) -> None:
        self.local = LocalModel(MODEL, max_tokens=160)
        self.info = self.local.info
        self.tuned, self.tokenizer, _ = hub.load(MODEL, "AutoModelForCausalLM")
        self.stock = AutoModelForCausalLM.from_pretrained(MODEL, dtype=self.tuned.dtype)
        self.peer_tokenizer = llguidance.hf.from_tokenizer(self.tokenizer)
        self.pass_ends: list[float] = []
        for network in (self.tuned, self.stock):
            network.register_forward_hook(lambda *_: self.pass_ends.append(time.perf_counter()))
        Citer(self, verifier=None).answer("Warm?", ["The model is warm."])
        self.replay(self.stock, [self.tokenizer.eos_token_id], grammar=True)

    def generate(self, request: Request):
        self.request, self.prompt_passes = request, None
        for chunk in self.local.generate(request):
            if chunk.output_tokens and self.prompt_passes is None:
                self.prompt_passes = len(self.pass_ends) - 1
            yield chunk

    def agenerate(self, request: Request):
        raise NotImplementedError

    def measure(self, row: Row, longer: bool) -> dict[str, Any]:
        citer = Citer(self, strategy="constrained", verifier=None, max_attempts=1)
        began = self._start()
        answer = citer.answer(row["question"] + LONGER * longer, sources_of(row))
        ours = self._figures(began, self.prompt_passes)
        reply = self.tokenizer.encode(answer.raw_output)
        reply += [] if answer.truncated else [self.tokenizer.eos_token_id]
        return {
            "fullcite": ours,
            "llguidance": self.replay(self.stock, reply, grammar=True),
            "tuned": self.replay(self.tuned, reply, grammar=True),
            "lookup": self.replay(self.stock, reply, grammar=False, prompt_lookup_num_tokens=10),
            "sentences": len(answer.dropped if answer.refusal else answer.claims),
            "prompt": answer.usage.input_tokens,
            "reply": len(reply),
            "text": answer.raw_output,
        }

    def replay(self, network: Any, reply: list[int], grammar: bool, **options: Any) -> dict[str, float]:
        """Have `generate` write this reply. The logits get a bonus and no mask, so lookup gets no hints."""
        began = self._start()
        inputs = self.tokenizer.apply_chat_template(
            self.request.messages, add_generation_prompt=True, return_tensors="pt"
        )
        size = inputs["input_ids"].shape[1]
        if grammar:
            rules = substring_grammar(self.request.constraint.sources)
            matcher = llguidance.LLMatcher(self.peer_tokenizer, rules)
            mask = llguidance.numpy.allocate_token_bitmask(1, self.peer_tokenizer.vocab_size)

        def steer(tokens: Any, logits: Any) -> Any:
            token = reply[min(tokens.shape[1] - size, len(reply) - 1)]
            if grammar:
                llguidance.numpy.fill_next_token_bitmask(matcher, mask)
                llguidance.numpy.apply_token_bitmask_inplace(logits.numpy(), mask)
                matcher.consume_token(token)
            return logits.index_fill(1, torch.tensor(token), 1e4)

        output = network.generate(**inputs, logits_processor=[steer], max_new_tokens=len(reply), **options)
        assert output[0, size:].tolist()[: len(reply)] == reply
        return self._figures(began, prompt_passes=1)

    def _start(self) -> float:
        self.pass_ends.clear()
        return time.perf_counter()

    def _figures(self, began: float, prompt_passes: int) -> dict[str, float]:
        now, prompt_read = time.perf_counter(), self.pass_ends[prompt_passes - 1]
        passes = len(self.pass_ends) - prompt_passes
        return {"decoding": now - prompt_read, "whole": now - began, "passes": passes}


def report(runs: list[dict[str, Any]]) -> None:
    prompt, reply = (round(mean(run[name] for run in runs)) for name in ("prompt", "reply"))
    print(f"\n{len(runs)} answers; on average {prompt} prompt tokens and {reply} reply tokens\n")
    table = []
    for method, name in METHODS.items():
        cells = [name, f"{mean(run[method]['passes'] for run in runs):.0f}"]
        for part in ("decoding", "whole"):
            seconds, baseline = (mean(run[m][part] for run in runs) for m in (method, "llguidance"))
            cells.append(f"{seconds:.2f} s ({baseline / seconds:.1f}×)")
        table.append(cells)
    print_table(["", "forward passes", "decoding", "whole request"], table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=2, help="from each of the three files")
    parser.add_argument("--cache", type=Path, help="keeps the timings, so that a stopped run carries on")
    arguments = parser.parse_args()

    contest, cache, runs = Contest(), Cache(arguments.cache), []
    files = [read_rows(arguments.data / "qa" / f"{file}.jsonl") for file in FILES]
    answerable = [[row for row in rows if row.get("answerable", True)][: arguments.rows] for rows in files]
    for index, rows in enumerate(zip(*answerable, strict=True)):
        # Every other question asks for more, as this model tends to answer in one sentence.
        runs += [cache.get(row["id"], contest.measure, row, index % 2 == 0) for row in rows]
    report(runs)
    report([run for run in runs if run["sentences"] >= 2])


if __name__ == "__main__":
    main()
