"""One reply in each provider's documented wire format: whole, and as the events of a stream."""

import json
from dataclasses import dataclass, field


@dataclass
class Say:
    """What the model says. `|` in `text` starts a new text block, where the format has blocks."""

    text: str = ""
    reason: str | None = None
    """Why it ended, in the provider's own word. None is the usual end."""
    reasoning: str = ""
    refusal: str = ""
    """OpenAI's alone. The others refuse by `reason`."""
    tool: tuple[str, dict] | None = None
    citations: list = field(default_factory=list)
    """Anthropic's or the Responses API's, on each text block."""
    fault: str | None = None
    """"broken": a stream closes cleanly before its last events. "garbage": the JSON is not valid."""

    @property
    def blocks(self):
        return [block for block in self.text.split("|") if block]

    @property
    def plain(self):
        return "".join(self.blocks)


def pieces(text, size=16):
    return [text[at : at + size] for at in range(0, len(text), size)]


# Each function gives the whole reply, a stream's events, and those with which the stream ends.


def openai_chat(say, call_id):
    head = {"id": "chatcmpl-1", "created": 1, "model": "m"}
    usage = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}
    reason = say.reason or ("tool_calls" if say.tool else "stop")
    message = {"role": "assistant", "content": say.plain or None, "refusal": say.refusal or None}
    deltas = [{"role": "assistant", "content": ""}, *({"content": piece} for piece in pieces(say.plain))]
    deltas += [{"refusal": piece} for piece in pieces(say.refusal)]
    if say.tool:
        function = {"name": say.tool[0], "arguments": json.dumps(say.tool[1])}
        message["tool_calls"] = [{"id": call_id, "type": "function", "function": function}]
        deltas.append({"tool_calls": [{"index": 0, **message["tool_calls"][0]}]})

    def chunk(delta, reason=None):
        choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
        return {**head, "object": "chat.completion.chunk", "choices": choices}

    choice = {"index": 0, "message": message, "finish_reason": reason}
    whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, list(map(chunk, deltas)), [chunk({}, reason), {**chunk({}), "choices": [], "usage": usage}]


def openai_responses(say, call_id):
    output, events = [], []

    def add(item, opening, inner):
        where = {"output_index": len(output), "item_id": item["id"]}
        events.append({"type": "response.output_item.added", **where, "item": {**item, **opening}})
        events.extend({**event, "type": f"response.{event['type']}", **where} for event in inner)
        events.append({"type": "response.output_item.done", **where, "item": item})
        output.append(item)

    if say.reasoning:
        part = {"type": "summary_text", "text": say.reasoning}
        inner = [
            {"type": "reasoning_summary_part.added", "summary_index": 0, "part": {**part, "text": ""}},
            {"type": "reasoning_summary_text.delta", "summary_index": 0, "delta": say.reasoning},
        ]
        add({"type": "reasoning", "id": f"rs_{call_id}", "summary": [part]}, {"summary": []}, inner)
    parts = [{"type": "output_text", "text": text, "annotations": say.citations} for text in say.blocks]
    parts += [{"type": "refusal", "refusal": say.refusal}] if say.refusal else []
    inner = []
    for index, part in enumerate(parts):
        key, at = "refusal" if part["type"] == "refusal" else "text", {"content_index": index}
        inner.append({"type": "content_part.added", **at, "part": {**part, key: "", "annotations": []}})
        inner += [{"type": f"{part['type']}.delta", **at, "delta": piece} for piece in pieces(part[key])]
        inner += [
            {"type": "output_text.annotation.added", **at, "annotation_index": n, "annotation": note}
            for n, note in enumerate(part.get("annotations", ()))
        ]
        inner.append({"type": f"{part['type']}.done", **at, key: part[key]})
    if parts:
        item = {"type": "message", "id": f"msg_{call_id}", "role": "assistant", "status": "completed"}
        add({**item, "content": parts}, {"content": [], "status": "in_progress"}, inner)
    if say.tool:
        arguments = json.dumps(say.tool[1])
        item = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": say.tool[0]}
        inner = [{"type": "function_call_arguments.delta", "delta": arguments}]
        add({**item, "arguments": arguments}, {"arguments": ""}, inner)
    status = "incomplete" if say.reason else "completed"
    head = {"id": f"resp_{call_id}", "object": "response", "created_at": 1, "model": "m", "tools": []}
    head |= {"parallel_tool_calls": True, "tool_choice": "auto"}
    usage = {"input_tokens": 11, "output_tokens": 7, "total_tokens": 18}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    details = {"reason": say.reason} if say.reason else None
    whole = {**head, "status": status, "incomplete_details": details, "output": output, "usage": usage}
    created = {"type": "response.created", "response": {**head, "status": "in_progress", "output": []}}
    every = [created, *events, {"type": f"response.{status}", "response": whole}]
    *events, last = ({**event, "sequence_number": number} for number, event in enumerate(every))
    return whole, events, [last]


def anthropic(say, call_id):
    content, events = [], []

    def add(block, opening, deltas):
        at = {"index": len(content)}
        events.append({"type": "content_block_start", **at, "content_block": opening})
        events.extend({"type": "content_block_delta", **at, "delta": delta} for delta in deltas)
        events.append({"type": "content_block_stop", **at})
        content.append(block)

    if say.reasoning:
        block = {"type": "thinking", "thinking": say.reasoning, "signature": "c2ln"}
        deltas = [{"type": "thinking_delta", "thinking": say.reasoning}]
        deltas.append({"type": "signature_delta", "signature": "c2ln"})
        add(block, {**block, "thinking": "", "signature": ""}, deltas)
    for text in say.blocks:
        deltas = [{"type": "citations_delta", "citation": citation} for citation in say.citations]
        deltas += [{"type": "text_delta", "text": piece} for piece in pieces(text)]
        cited = {"citations": say.citations} if say.citations else {}
        add({"type": "text", "text": text, **cited}, {"type": "text", "text": ""}, deltas)
    if say.tool:
        block = {"type": "tool_use", "id": call_id, "name": say.tool[0], "input": say.tool[1]}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(say.tool[1])}
        add(block, {**block, "input": {}}, [delta])
    end = {"stop_reason": say.reason or ("tool_use" if say.tool else "end_turn"), "stop_sequence": None}
    usage = {"input_tokens": 11, "output_tokens": 7}
    whole = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "model": "m"}
    opening = {**whole, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    return (
        {**whole, "content": content, **end, "usage": usage},
        [{"type": "message_start", "message": opening}, *events],
        [{"type": "message_delta", "delta": end, "usage": usage}, {"type": "message_stop"}],
    )


def gemini(say, call_id):
    def reply(parts, **end):
        candidate = {"index": 0, "content": {"role": "model", "parts": parts}, **end}
        usage = {"promptTokenCount": 11, "candidatesTokenCount": 7, "totalTokenCount": 18}
        return {"candidates": [candidate], "modelVersion": "m", **({"usageMetadata": usage} if end else {})}

    if say.reason and say.reason.startswith("prompt:"):  # The question itself is blocked.
        blocked = {"promptFeedback": {"blockReason": say.reason.removeprefix("prompt:")}}
        return blocked, [], [blocked]
    thought = [{"text": say.reasoning, "thought": True}] if say.reasoning else []
    call = [{"functionCall": {"name": say.tool[0], "args": say.tool[1]}}] if say.tool else []
    end = {"finishReason": say.reason or "STOP"}
    streamed = [*thought, *({"text": piece} for piece in pieces(say.plain)), *call]
    whole = reply([*thought, *({"text": text} for text in say.blocks), *call], **end)
    return whole, [reply([part]) for part in streamed], [reply([{"text": ""}], **end)]


def bedrock(say, call_id):
    content, events = [], [{"messageStart": {"role": "assistant"}}]

    def add(block, deltas, start=None):
        at = {"contentBlockIndex": len(content)}
        events.extend([{"contentBlockStart": {**at, "start": start}}] if start else [])
        events.extend({"contentBlockDelta": {**at, "delta": delta}} for delta in deltas)
        events.append({"contentBlockStop": at})
        content.append(block)

    if say.reasoning:
        thought = {"text": say.reasoning, "signature": "c2ln"}
        deltas = [{"reasoningContent": {key: value}} for key, value in thought.items()]
        add({"reasoningContent": {"reasoningText": thought}}, deltas)
    for text in say.blocks:
        add({"text": text}, [{"text": piece} for piece in pieces(text)])
    if say.tool:
        use = {"toolUseId": call_id, "name": say.tool[0]}
        delta = {"toolUse": {"input": json.dumps(say.tool[1])}}
        add({"toolUse": {**use, "input": say.tool[1]}}, [delta], {"toolUse": use})
    end = {"stopReason": say.reason or ("tool_use" if say.tool else "end_turn")}
    totals = {"usage": {"inputTokens": 11, "outputTokens": 7, "totalTokens": 18}, "metrics": {"latencyMs": 1}}
    whole = {"output": {"message": {"role": "assistant", "content": content}}, **end, **totals}
    return whole, events, [{"messageStop": end}, {"metadata": totals}]
