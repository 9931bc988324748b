"""The training data, and the weights that it gives."""

import random

import pytest

from benchmarks.common import read_rows
from fullcite.verification.local.models import ENGLISH, MULTILINGUAL
from training import examples, records


def test_the_weights_fit_in_ten_megabytes():
    assert sum(model.weights.stat().st_size for model in (ENGLISH, MULTILINGUAL)) <= 10_000_000


def test_every_written_label_addresses_its_text():
    count = 0
    for row in (row for path in examples.WRITTEN.glob("*.jsonl") for row in read_rows(path)):
        sizes = [one.get("end") or len(one.get("text", "")) for one in row["documents"]]
        assert not any(one.get("file", "").startswith("answers") for one in row["documents"])
        for answer in row["answers"]:
            for sentence in answer["sentences"]:
                start, end = sentence["span"]
                assert 0 <= start < end <= len(answer["response"])
                assert ("faults" in sentence) == (sentence["label"] in examples.FAULTY)
                assert all(start <= a < b <= end for a, b, _ in sentence.get("faults", ()))
                assert all(0 <= a <= b <= sizes[at] for at, a, b in sentence.get("evidence", ()))
                count += 1
    assert count >= 15_000


@pytest.mark.model
def test_a_few_steps_of_training_lower_the_loss():
    import torch

    from fullcite.hub import load
    from fullcite.verification.local.network import Network
    from training import train

    model, tokenizer, _ = load(
        ENGLISH.encoder, "AutoModelForSequenceClassification", revision=ENGLISH.revision
    )
    torch.manual_seed(0)
    network = Network(model.requires_grad_(False))
    optimizer = torch.optim.Adam([weight.requires_grad_() for weight in network.weights.values()], 1e-4)
    tasks, memory, homes = next(train.groups(list(records.lessons(1)), network, tokenizer, random.Random(0)))
    totals = []
    for _ in range(3):
        results = network.ask([task.query for task in tasks], memory, homes)
        loss = sum(sum(train.losses(*pair).values()) for pair in zip(tasks, results, strict=True))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        totals.append(loss.item())
    assert totals[-1] < totals[0]
