"""Each provider's real LlamaIndex class, aimed at the mock."""

from functools import cache

from llama_index.llms.anthropic import Anthropic
from llama_index.llms.bedrock_converse import BedrockConverse
from llama_index.llms.google_genai import GoogleGenAI
from llama_index.llms.openai import OpenAI, OpenAIResponses

PROVIDERS = ["openai", "responses", "anthropic", "gemini", "bedrock"]


def connect(provider, host, **settings):
    if provider in ("bedrock", "gemini", "anthropic"):
        return _slow_to_build(provider, host).model_copy(update=settings)
    kind = OpenAI if provider == "openai" else OpenAIResponses
    return kind(model="gpt-4o", api_base=f"{host}/v1", api_key="dummy", max_retries=0, **settings)


@cache
def _slow_to_build(provider, host):
    if provider == "anthropic":
        # For older models the class sends `temperature`, which the SDK no longer takes.
        return Anthropic("claude-sonnet-5", base_url=host, api_key="dummy", max_retries=0)
    if provider == "gemini":
        limits = {"max_tokens": 500, "context_window": 100_000, "max_retries": 0}
        return GoogleGenAI("gemini-2.5-flash", api_key="dummy", http_options={"base_url": host}, **limits)
    return BedrockConverse(
        "anthropic.claude-sonnet-4-5-20250929-v1:0",
        endpoint_url=host,
        region_name="us-east-1",
        aws_access_key_id="dummy",
        aws_secret_access_key="dummy",
        max_retries=1,
    )
