"""The words in which providers say why a reply ended. Only one that is known to mean "finished" counts so."""

import re
from typing import Literal

Ending = Literal["stop", "length", "content_filter", "error"]

_WORDS: dict[Ending | None, str] = {
    None: "finish_reason_unspecified null none",
    "stop": """
        complete completed end end_of_turn end_turn endoftext eos eos_token finish finished function_call
        normal stop stop_criteria_met stop_sequence stopped tool_call tool_calls tool_use
    """,
    "content_filter": """
        blocklist content_filter content_filtered error_toxic guardrail_intervened image_prohibited_content
        image_recitation image_safety language model_armor prohibited_content recitation refusal safety
        sensitive spii
    """,
    "error": """
        abort aborted cancelled error failed incomplete insufficient_system_resource malformed_function_call
        malformed_model_output malformed_response malformed_tool_use network_error other pause_turn
        repetition time_limit timeout too_many_tool_calls unexpected_tool_call user_cancel
    """,
}
_ENDINGS = {word: ending for ending, words in _WORDS.items() for word in words.split()}
_ENDINGS["1"] = "stop"  # Gemini's STOP, where its enum has become a number.


def word_of(reported: object) -> str:
    """Providers give a string or a member of an enum. Joining a stream's chunks can make "stopstop"."""
    word = str(getattr(reported, "name", reported))[:100].lower().rpartition(".")[2]
    return re.sub(r"^(.{3,}?)\1+$", r"\1", word)


def finish_reason_of(reported: object) -> Ending | None:
    """In the words of OpenAI's chat API. A limit, under any name, and an unknown word are both "length"."""
    return _ENDINGS.get(word_of(reported), "length") if reported else None
