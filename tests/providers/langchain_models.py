"""Each provider's real LangChain class, aimed at the mock."""

from functools import cache

from langchain_anthropic import ChatAnthropic
from langchain_aws import ChatBedrockConverse
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_openai import ChatOpenAI

PROVIDERS = ["openai", "responses", "anthropic", "gemini", "bedrock"]


def connect(provider, mock, **settings):
    if provider == "bedrock":
        return _bedrock(mock.host).model_copy(update=settings)
    common = {"api_key": "dummy", "max_retries": 0, **settings}
    if provider == "anthropic":
        return ChatAnthropic(model="claude-sonnet-4-5", base_url=mock.host, **common)
    if provider == "gemini":
        return ChatGoogleGenerativeAI(model="gemini-2.5-flash", base_url=mock.host, vertexai=False, **common)
    return ChatOpenAI(model="m", base_url=mock.url, use_responses_api=provider == "responses", **common)


@cache
def _bedrock(host):
    """Its clients are slow to build."""
    return ChatBedrockConverse(
        model="anthropic.claude-sonnet-4-5-20250929-v1:0",
        endpoint_url=host,
        region_name="us-east-1",
        aws_access_key_id="dummy",
        aws_secret_access_key="dummy",
    )
