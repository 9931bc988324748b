import pytest

from fullcite.generation.servers.fields import constraints_of, grammar_for, request_fields, server_at
from fullcite.types.errors import InputError
from fullcite.types.model import QuoteConstraint, SchemaConstraint
from fullcite.types.source import Source

QUOTES = QuoteConstraint({1: Source(text="Staff get 25 days of leave.")})
SCHEMA = SchemaConstraint("reply", {"type": "object"})


def test_each_server_gets_the_grammar_in_its_own_field():
    grammar = grammar_for(QUOTES)
    assert request_fields(QUOTES, "vllm") == {"structured_outputs": {"grammar": grammar}}
    assert request_fields(QUOTES, "sglang") == {"ebnf": grammar}
    assert request_fields(QUOTES, "llama.cpp") == {"grammar": grammar}


def test_a_schema_is_a_response_format_except_for_ollama():
    assert request_fields(SCHEMA, "ollama") == {"format": {"type": "object"}}
    json_schema = {"name": "reply", "schema": {"type": "object"}, "strict": True}
    for server in ("openai", "vllm", "sglang", "llama.cpp"):
        assert request_fields(SCHEMA, server) == {
            "response_format": {"type": "json_schema", "json_schema": json_schema}
        }


@pytest.mark.parametrize(("constraint", "server"), [(QUOTES, "openai"), (QUOTES, "ollama"), (SCHEMA, None)])
def test_a_constraint_that_the_server_cannot_take_is_refused(constraint, server):
    assert "quotes" not in constraints_of(server)
    assert request_fields(None, server) == {}
    with pytest.raises(InputError, match="strategy="):
        request_fields(constraint, server)


@pytest.mark.parametrize(
    ("url", "server"),
    [
        ("https://api.openai.com/v1", "openai"),
        ("https://eu.api.openai.com/v1", "openai"),
        ("https://team.openai.azure.com/openai/v1", "openai"),
        ("https://team.cognitiveservices.azure.com/openai/v1", "openai"),
        ("https://team.services.ai.azure.com/openai/v1", "openai"),
        ("https://api.openai.com.example/v1", None),
        ("https://example.com/api.openai.com", None),
        ("http://localhost:8000/v1", None),
    ],
)
def test_only_the_host_tells_the_server(url, server):
    assert server_at(url) == server
