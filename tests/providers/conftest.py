import os

import pytest

from tests.providers.mock import MockProvider


@pytest.fixture(scope="module")
def provider_server():
    """No cloud client may look for the machine's own credentials or settings."""
    with pytest.MonkeyPatch.context() as patch, MockProvider() as server:
        for name in list(os.environ):
            if name.startswith(("AWS_", "GOOGLE_", "GEMINI_", "ANTHROPIC_", "OPENAI_")):
                patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("AWS_ENDPOINT_URL", server.host)
        patch.setenv("NO_GCE_CHECK", "true")
        yield server


@pytest.fixture
def mock(provider_server):
    provider_server.say("Hello.")
    return provider_server
