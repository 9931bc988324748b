"""Trains a checker's adapter and heads: python -m training.train DATA_FOLDER en|multilingual."""

import argparse
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import load_file, save_file
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from fullcite.grounding.index import Index
from fullcite.grounding.view import Viewer
from fullcite.hub import load
from fullcite.types.verifier import Passage
from fullcite.verification.local.encoding import Scene
from fullcite.verification.local.models import ENGLISH, MULTILINGUAL
from fullcite.verification.local.network import VERDICTS, Logits, Memory, Network, Query
from fullcite.verification.statement import context_of, own_words
from training import examples, records
from training.examples import Example, Lesson

PUBLIC = {
    "training/ragtruth": 66,
    "training/written": 40,
    "training/infotabs": 90,
    "training/fm2": 120,
    "training/factcg": 100,
    "training/wice_words": 15,
    "support/expertqa": 60,
    "support/factcheck": 60,
    "support/spectrum": 40,
    "support/wice": 20,
}
"""How many sources of each file one pass takes. A source with one claim costs as much as five claims."""
_RECORDS = 300
_TWICE = ("ragtruth", "reviews", "short")
"""These are drawn twice as often: real models' answers, the written ones most like them, and hard pairs."""
_RATE = 5e-4
_RATES = {
    "focus": 5e-3,
    "hints": 2e-3,
    "votes": 2e-3,
    "faults": 2e-4,
    "verdict": 1.5e-4,
    "evidence": 4e-3,
    "evidence.hidden": 1.5e-3,
}
_ROUND = 150
"""Lessons are drawn so many at a time, the least used first."""
_GROUP_TOKENS, _STEP_CLAIMS, _POOL = 170, 16, 24
_WITHHELD = 0.1
"""The share of true claims that are also shown without their evidence."""


class Task(NamedTuple):
    query: Query
    verdicts: list[int]
    faults: Any
    evidence: Any


def lessons_for(data: Path, english: bool, chance: random.Random) -> list[Lesson]:
    written = list(examples.written(data, chance))
    if not english:
        foreign = [lesson for language, lesson in written if language != "en"]
        others = [lesson for language, lesson in written if language == "en"]
        return foreign + chance.sample(others, min(len(foreign) // 2, len(others)))
    lessons = [lesson for language, lesson in written if language == "en"] + list(records.lessons(_RECORDS))
    for name, most in PUBLIC.items():
        lessons += examples.public(data / f"{name}.jsonl", most, random.Random(0))
    return lessons


def prepare(lesson: Lesson, tokenizer: Any, chance: random.Random) -> tuple[Scene, list[Task]]:
    viewer = Viewer(Index(lesson.sources))
    views = [viewer.view((), one.check.claim, context_of(one.check)) for one in lesson.examples]
    passages = list({id(passage): passage for view in views for passage in view}.values())
    scene, tasks = Scene(tokenizer, passages), []
    for example, view in zip(lesson.examples, views, strict=True):
        evidence = _evidence(example, scene, passages)
        holding = {scene.units[at][0] for at in evidence.nonzero()[:, 0]} if evidence is not None else set()
        seen = {passages.index(passage) for passage in view} | holding
        tasks.append(_task(example, scene, seen, evidence))
        if example.verdicts == ("supported",) and holding and seen - holding and chance.random() < _WITHHELD:
            without = _task(Example(example.check, ("baseless",)), scene, seen - holding, None)
            # Another unit with many of its words may support it too.
            tasks += [without] * bool(without.query.unit_hints[:, 0].max() < 0.25)
    return scene, [task for task in tasks if len(task.query.ids) <= 140]


def _evidence(example: Example, scene: Scene, passages: Sequence[Passage]) -> Any:
    if example.evidence is None:
        return None
    marks = []
    for number, place in scene.units:
        start, end = passages[number].units[place][:2]
        shared = [
            2 * (min(end, last) - max(start, first)) >= min(end - start, last - first)
            for source, first, last in example.evidence
            if str(source) == passages[number].source.id
        ]
        marks.append(place >= 0 and any(shared))
    return torch.tensor(marks, dtype=torch.float)


def _task(example: Example, scene: Scene, seen: set[int], evidence: Any) -> Task:
    query, places = scene.query(context_of(example.check), own_words(example.check), sorted(seen))
    spans = example.faults or ()
    faulty = [any(start < place.stop and place.stop - 1 < end for start, end in spans) for place in places]
    faults = None if example.faults is None else torch.tensor(faulty, dtype=torch.float)
    return Task(query, [VERDICTS.index(verdict) for verdict in example.verdicts], faults, evidence)


def losses(task: Task, logits: Logits) -> dict[str, Any]:
    found = {"verdict": -logits.verdict.log_softmax(0)[task.verdicts].logsumexp(0)}
    if task.faults is not None:
        own = task.query.own
        found["faults"] = 2 * cross_entropy(logits.faults[own], task.faults[own])
    if task.evidence is not None:
        seen = task.query.hidden == 0
        found["evidence"] = 0.2 * cross_entropy(logits.evidence[seen], task.evidence[seen], reduction="sum")
    return found


def groups(
    lessons: Sequence[Lesson], network: Network, tokenizer: Any, chance: random.Random
) -> Iterator[tuple[list[Task], Memory, Any]]:
    """Claims that share their sources. Several lessons are open at a time, so that a step mixes them."""
    waiting: list[tuple[list[Task], Memory, Any]] = []
    for lesson in lessons:
        scene, tasks = prepare(lesson, tokenizer, chance)
        with torch.no_grad():
            memory = Memory.join([network.read(list(ids)) for ids in scene.ids])
        size = _GROUP_TOKENS
        for task in tasks:
            if (size := size + len(task.query.ids)) > _GROUP_TOKENS:
                size = len(task.query.ids)
                waiting.append(([], memory, scene.homes))
            waiting[-1][0].append(task)
        while len(waiting) > 3 * _POOL:
            yield waiting.pop(chance.randrange(len(waiting)))
    yield from chance.sample(waiting, len(waiting))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", choices=("en", "multilingual"))
    parser.add_argument("--claims", type=int, default=30_000, help="how many claims to train on")
    parser.add_argument("--resume", type=Path, help="weights to start from")
    parser.add_argument("--out", type=Path, help="where to write the weights; by default, into the package")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, model = random.Random(options.seed), ENGLISH if options.model == "en" else MULTILINGUAL
    torch.manual_seed(options.seed)
    encoder, tokenizer, _ = load(
        model.encoder, "AutoModelForSequenceClassification", "float32", model.revision
    )
    network = Network(encoder.requires_grad_(False), options.resume and load_file(options.resume))
    weights = {name: weight.requires_grad_() for name, weight in network.weights.items()}
    parts = [{"params": [weight], "lr": _RATES.get(name, _RATE)} for name, weight in weights.items()]
    optimizer = torch.optim.AdamW(parts, betas=(0.9, 0.98), weight_decay=0.01)
    done, stepped, began, recent = 0, 0, time.time(), defaultdict(list)
    used: Counter[str] = Counter()
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 20, 1, 1.4 * (1.02 - done / options.claims))
    )

    def save() -> None:
        save_file({name: one.detach().half() for name, one in weights.items()}, options.out or model.weights)
        means = {name: round(sum(values) / len(values), 3) for name, values in recent.items()}
        print(f"{done} claims, {time.time() - began:.0f} s: {means}", flush=True)
        recent.clear()

    while done < options.claims:
        lessons = lessons_for(options.data, model is ENGLISH, chance)
        turns = {
            one.id: (used[one.id] + chance.random()) / (1 + one.id.startswith(_TWICE)) for one in lessons
        }
        lessons = sorted(lessons, key=lambda lesson: turns[lesson.id])[:_ROUND]
        chance.shuffle(lessons)
        used.update(lesson.id for lesson in lessons)
        for tasks, memory, homes in groups(lessons, network, tokenizer, chance):
            results = network.ask([task.query for task in tasks], memory, homes)
            parts = [part for pair in zip(tasks, results, strict=True) for part in losses(*pair).items()]
            (sum(loss for _, loss in parts) / _STEP_CLAIMS).backward()
            for name, loss in parts:
                recent[name].append(loss.item())
            if (done := done + len(tasks)) >= stepped + _STEP_CLAIMS:
                torch.nn.utils.clip_grad_norm_(weights.values(), 2.0)
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()
                if done // 500 > stepped // 500:
                    save()
                stepped = done
            if done >= options.claims:
                break
    if recent:
        save()


if __name__ == "__main__":
    main()
