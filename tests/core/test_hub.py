"""Loading models: from the cache, and when there is nothing to load."""

import pytest

from fullcite import ModelError, hub
from fullcite.grounding.reranker import DEFAULT_RERANKER

CLASS = "AutoModelForSequenceClassification"


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(ModelError, match="There is no folder"):
        hub.load(str(tmp_path / "absent"), CLASS)


@pytest.mark.model
def test_a_cached_model_needs_no_network(monkeypatch):
    hub.load(DEFAULT_RERANKER, CLASS)
    asked = []
    monkeypatch.setattr(
        "huggingface_hub.file_download.get_hf_file_metadata", lambda **call: asked.append(call)
    )
    assert hub.load(DEFAULT_RERANKER, CLASS, "float64").tokenizer.tokenize("leave") == ["leave"]
    assert asked == []
