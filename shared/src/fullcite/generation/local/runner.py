"""Answers requests with a model that is loaded."""

import codecs
from collections.abc import Collection, Iterator

from fullcite.generation.local.grammar import Grammar, State
from fullcite.generation.local.kernels import tune
from fullcite.generation.local.loop import decode
from fullcite.generation.local.network import Context, Network
from fullcite.generation.local.sampling import Sampler, Sampling
from fullcite.generation.local.schema import JsonState
from fullcite.generation.local.template import ChatTemplate
from fullcite.generation.local.vocabulary import stop_tokens_of, vocabulary_of
from fullcite.hub import Loaded
from fullcite.types.errors import InputError
from fullcite.types.model import Chunk, Request, SchemaConstraint


class Runner:
    """Joins the chat template, the network and the grammar."""

    def __init__(self, loaded: Loaded, stop_tokens: Collection[int], own: bool) -> None:
        """`own` says that FullCite loaded the model. A caller's model is never changed."""
        model, tokenizer, lock = loaded
        if model.config.is_encoder_decoder:
            raise InputError("An encoder-decoder model cannot be run here. Use a causal chat model.")
        with lock:
            if own:
                tune(model)
            self.template = ChatTemplate(tokenizer)
            self._vocabulary = vocabulary_of(tokenizer)
        self._network = Network(model, lock)
        self._stop_tokens = {*stop_tokens_of(tokenizer, model), *stop_tokens}
        self.window: int | None = getattr(model.config.get_text_config(), "max_position_embeddings", None)

    def run(self, request: Request, sampling: Sampling, max_tokens: int) -> Iterator[Chunk]:
        """Computes nothing between chunks, so a caller cancels by not asking for the next."""
        # A schema leaves no room for reasoning.
        may_reason = not isinstance(request.constraint, SchemaConstraint)
        prompt, reasoning = self.template.encode(request.messages, may_reason)
        room = min(max_tokens, self.window - len(prompt)) if self.window else max_tokens
        if room <= 0:
            raise InputError(
                f"The prompt has {len(prompt)} tokens, and the model's window is {self.window}. "
                "Shorten the question, history or instructions, or pass fewer sources."
            )
        state = self._start(request, room, reasoning)
        yield Chunk("<think>" if reasoning else "", input_tokens=len(prompt))

        context = Context(self._network)
        for _ in context.read_prompt(prompt, retry=request.attempt > 1):
            yield Chunk()
        characters = codecs.getincrementaldecoder("utf-8")(errors="replace")
        for index, after in enumerate(decode(context, prompt, state, Sampler(sampling, request.attempt))):
            if after.stopped:
                yield Chunk(finish_reason="stop", output_tokens=1)
                return
            text = characters.decode(self._vocabulary.piece(after.token))
            # SentencePiece puts a space before a text's first word.
            yield Chunk(text if index else text.removeprefix(" "), output_tokens=1)
        yield Chunk(finish_reason="length")

    def _start(self, request: Request, room: int, reasoning: bool) -> State | JsonState:
        if isinstance(request.constraint, SchemaConstraint):
            return JsonState.start(request.constraint, self._vocabulary, min(self._stop_tokens), room)
        return Grammar.of(self._vocabulary, self._stop_tokens, request.constraint).start(room, reasoning)
