import os

from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.llama_server"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
