import os

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.llama_server"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")


@pytest.fixture(autouse=True)
def one_judge_call(monkeypatch):
    """A scripted reply is one burst of text, however slow the machine, so one scripted judge's reply fits."""
    monkeypatch.setattr("fullcite.pipeline.checks._BURST", 3)
