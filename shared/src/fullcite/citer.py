"""The public entry points. They check their arguments, and hand the work to the pipeline."""

import logging
import os
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any, Literal, TypedDict, Unpack, cast, get_args

from pydantic_core import to_json

from fullcite import hub
from fullcite.drivers import Steps, adrive, afinish, drive, finish
from fullcite.generation.models import ModelLike, as_chat_model
from fullcite.generation.prompt import Conversation
from fullcite.generation.request import quote_constraint
from fullcite.grounding.grounder import Grounder
from fullcite.grounding.reranker import Reranker
from fullcite.parsing.parser import unmark
from fullcite.pipeline import OnUnsupported, Pipeline, Settings
from fullcite.rendering.refusal import RefusalWording
from fullcite.selection.metadata import encodable
from fullcite.selection.selector import Selection, Selector, SelectorOptions
from fullcite.selection.sources import SourceLike, prepare_sources
from fullcite.types.answer import Alignment, CitedAnswer, Claim, Strategy
from fullcite.types.errors import InputError
from fullcite.types.events import Event
from fullcite.types.limits import MAX_ANSWER_CHARACTERS
from fullcite.types.model import ChatModel, Message, QuoteConstraint
from fullcite.types.verifier import Verifier
from fullcite.verification.local.verifier import LocalVerifier
from fullcite.verification.nli import NliVerifier

logger = logging.getLogger("fullcite")

Sources = Iterable[SourceLike]
VerifierLike = str | os.PathLike[str] | Verifier | ModelLike | None
""""auto", "nli", "llm", an NLI model's hub name or folder, a chat model, a `Verifier`, or None."""


class CallOptions(TypedDict, total=False):
    """What may differ from one question to the next."""

    history: Sequence[Message]
    """Earlier turns, oldest first. Their markers are removed."""
    system_prompt: str | None
    instructions: str | None
    as_of: date | str | None
    prompt: Callable[[str], Sequence[Message]] | None
    """Your own template: from the sources, as one string, to the messages. The citation rules are added."""
    model: ChatModel | None
    """Stands in for the `Citer`'s model, with the same abilities."""


class Citer:
    """Answers questions with a checked quote for every claim. One instance serves any number of threads."""

    def __init__(
        self,
        model: ModelLike | None,
        strategy: Strategy | Literal["auto"] = "auto",
        verifier: VerifierLike = "auto",
        max_attempts: int = 2,
        on_unsupported: OnUnsupported = "mark",
        *,
        reranker: bool | str | None = None,
        guided: bool = True,
        system_prompt: str | None = None,
        instructions: str | None = None,
        context_window: int | None = None,
        starts_in_reasoning: bool = False,
        refusal: RefusalWording | None = None,
        **selection: Unpack[SelectorOptions],
    ) -> None:
        """
        Args:
            model: A hub name or folder, an Outlines model, a `ChatModel`, or a function from messages
                to text. None if this will only `cite`.
            max_attempts: How many answers may be generated while claims are left without support.
            reranker: Whether a neural model helps to find evidence, or its hub name. By default it
                does only for an NLI model of the hub, which cannot find evidence itself.
            guided: False gives `constrained` the plain grammar, which neither forces nor narrows.
            context_window: In tokens, for a model that does not report its own.
            starts_in_reasoning: The chat template opens a reasoning block, so show nothing until it closes.
        """
        _check_choice("strategy", strategy, ("auto", *get_args(Strategy)))
        _check_choice("on_unsupported", on_unsupported, get_args(OnUnsupported))
        _check_count("max_attempts", max_attempts)
        if context_window is not None:
            _check_count("context_window", context_window)
        if not isinstance(refusal, RefusalWording | None):
            raise InputError("`refusal` must be a RefusalWording, such as RefusalWording(template=...).")
        self.model = None if model is None else as_chat_model(model)
        self._selector = Selector(**selection)
        self._gate = _reranker(self._selector.gate)
        self._defaults: CallOptions = {"system_prompt": system_prompt, "instructions": instructions}
        checker, judge = resolve_verifier(verifier, self.model)
        self._settings = Settings(
            strategy=_strategy(strategy, self.model),
            verifier=checker,
            judge=judge,
            verifier_name=checker
            if checker in (None, "llm")
            else getattr(checker, "name", type(checker).__name__),
            reranker=_reranker(isinstance(checker, NliVerifier) if reranker is None else reranker),
            max_attempts=max_attempts,
            on_unsupported=on_unsupported,
            guided=guided,
            starts_in_reasoning=starts_in_reasoning,
            context_window=context_window,
            wording=refusal or RefusalWording(),
        )
        logger.info("Strategy: %s. Verifier: %s.", self.strategy, self._settings.verifier_name)

    @property
    def strategy(self) -> Strategy:
        return self._settings.strategy

    def warm_up(self, *, multilingual: bool = False) -> None:
        """Load the local models now, and with `multilingual` the checker for other languages than English."""
        settings = self._settings
        for part in (self.model, settings.verifier, settings.judge, settings.reranker, self._gate):
            hub.warm_up(part)
        if multilingual and isinstance(settings.verifier, LocalVerifier):
            settings.verifier.warm_up(multilingual=True)

    def answer(self, question: str, sources: Sources, **options: Unpack[CallOptions]) -> CitedAnswer:
        return finish(self._answer(question, sources, options, live=False))

    async def aanswer(self, question: str, sources: Sources, **options: Unpack[CallOptions]) -> CitedAnswer:
        return await afinish(self._answer(question, sources, options, live=False))

    def stream(self, question: str, sources: Sources, **options: Unpack[CallOptions]) -> Generator[Event]:
        """Text as it is written, claims as they are checked, then the answer. Closing it stops the model."""
        return drive(self._answer(question, sources, options, live=True))

    def astream(
        self, question: str, sources: Sources, **options: Unpack[CallOptions]
    ) -> AsyncGenerator[Event]:
        return adrive(self._answer(question, sources, options, live=True))

    def cite(
        self,
        text: str,
        sources: Sources,
        question: str | None = None,
        *,
        model: ChatModel | None = None,
        refuse: bool = False,
    ) -> CitedAnswer:
        """Cite existing text. With `refuse`, text that nothing supports is replaced by a refusal."""
        return finish(self._pipeline(question, sources, model).cite(_text("text", text), refuse=refuse))

    async def acite(
        self,
        text: str,
        sources: Sources,
        question: str | None = None,
        *,
        model: ChatModel | None = None,
        refuse: bool = False,
    ) -> CitedAnswer:
        return await afinish(
            self._pipeline(question, sources, model).cite(_text("text", text), refuse=refuse)
        )

    def verify(self, claim: str, sources: Sources, question: str | None = None) -> Claim:
        """Check one claim, taken whole. A failed claim is returned, whatever `on_unsupported` says."""
        steps = self._pipeline(question, sources, on_unsupported="mark").verify(
            _text("claim", claim, blank=False)
        )
        return finish(steps).claims[0]

    def cite_fields(
        self, value: object, sources: Sources, question: str | None = None, *, model: ChatModel | None = None
    ) -> CitedAnswer:
        """Check each text or number field of a dict, list, dataclass or pydantic model: see `Claim.path`."""
        return finish(self._cite_fields(value, sources, question, model))

    async def acite_fields(
        self, value: object, sources: Sources, question: str | None = None, *, model: ChatModel | None = None
    ) -> CitedAnswer:
        return await afinish(self._cite_fields(value, sources, question, model))

    def answer_fields(self, question: str, sources: Sources, **options: Unpack[CallOptions]) -> CitedAnswer:
        """For a model that replies in JSON. The prompt asks for no markers, and each field is checked."""
        return finish(self._answer_fields(question, sources, options))

    async def aanswer_fields(
        self, question: str, sources: Sources, **options: Unpack[CallOptions]
    ) -> CitedAnswer:
        return await afinish(self._answer_fields(question, sources, options))

    def _cite_fields(
        self, value: object, sources: Sources, question: str | None, model: ChatModel | None
    ) -> Steps[None]:
        text = _text("value", to_json(value, by_alias=False, fallback=str).decode())
        return self._pipeline(question, sources, model, **self._for_fields()).cite_fields(text)

    def _answer_fields(self, question: str, sources: Sources, options: CallOptions) -> Steps[None]:
        conversation, changes = self._conversation(question, options), self._for_fields()
        model, as_of = options.get("model"), options.get("as_of")
        return self._pipeline(question, sources, model, as_of, **changes).answer_fields(conversation)

    def _for_fields(self) -> dict[str, Any]:
        """No constraint of ours applies to an object, and no field can be dropped from it."""
        raises = self._settings.on_unsupported == "raise"
        return {"strategy": "posthoc", "on_unsupported": "raise" if raises else "mark"}

    def _answer(self, question: str, sources: Sources, options: CallOptions, *, live: bool) -> Steps[None]:
        conversation = self._conversation(question, options)
        pipeline = self._pipeline(conversation.question, sources, options.get("model"), options.get("as_of"))
        return pipeline.answer(conversation, live=live)

    def _conversation(self, question: str, options: CallOptions) -> Conversation:
        if unknown := options.keys() - CallOptions.__annotations__.keys():
            raise InputError(
                f"Unknown options {sorted(unknown)}. A call takes {list(CallOptions.__annotations__)}."
            )
        if not (self.model or options.get("model")):
            raise InputError(
                "This Citer has no model, so it can only cite and verify. Give it one to answer."
            )
        template = options.get("prompt")
        return Conversation(
            _text("question", question, blank=False),
            _turns(options.get("history") or ()),
            options.get("system_prompt") or self._defaults["system_prompt"],
            options.get("instructions") or self._defaults["instructions"],
            (lambda context: _turns(template(context))) if template else None,
        )

    def _pipeline(
        self,
        question: str | None,
        sources: Sources,
        model: ChatModel | None = None,
        as_of: date | str | None = None,
        **changes: Any,
    ) -> Pipeline:
        question = None if question is None else _text("question", question)
        relevance = self._gate.score if self._gate else None
        select = partial(self._selector.select, sources, question, as_of=as_of, relevance=relevance)
        settings = replace(self._settings, **changes) if changes else self._settings
        return Pipeline(settings, model or self.model, question, select)


def cite(
    text: str,
    sources: Sources,
    question: str | None = None,
    verifier: VerifierLike = "auto",
    *,
    reranker: bool | str | None = None,
    model: ModelLike | None = None,
    **selection: Unpack[SelectorOptions],
) -> CitedAnswer:
    """Find and check the evidence for existing text, with or without markers.

    The text is reported on and never replaced. `model` is the judge for `verifier="llm"`.
    """
    return Citer(model, verifier=verifier, reranker=reranker, **selection).cite(text, sources, question)


async def acite(
    text: str,
    sources: Sources,
    question: str | None = None,
    verifier: VerifierLike = "auto",
    *,
    reranker: bool | str | None = None,
    model: ModelLike | None = None,
    **selection: Unpack[SelectorOptions],
) -> CitedAnswer:
    return await Citer(model, verifier=verifier, reranker=reranker, **selection).acite(
        text, sources, question
    )


def verify(
    claim: str,
    sources: Sources,
    verifier: VerifierLike = "auto",
    *,
    question: str | None = None,
    reranker: bool | str | None = None,
    model: ModelLike | None = None,
    **selection: Unpack[SelectorOptions],
) -> Claim:
    """Find and check the evidence for one claim, taken whole."""
    return Citer(model, verifier=verifier, reranker=reranker, **selection).verify(claim, sources, question)


def align(
    quote: str,
    sources: Sources,
    doc_id: str | None = None,
    *,
    claim: str | None = None,
    rule: Literal["edit", "jaccard"] = "edit",
) -> Alignment | None:
    """Find a quote's words in the sources, `doc_id` first. `claim` chooses among repeats."""
    _check_choice("rule", rule, ("edit", "jaccard"))
    return Grounder(prepare_sources(sources)).align(_text("quote", quote), doc_id, claim=claim, rule=rule)


def select(sources: Sources, question: str | None = None, **selection: Unpack[SelectorOptions]) -> Selection:
    """The selection stage alone: versions, scores and the gate."""
    selector = Selector(**selection)
    gate = _reranker(selector.gate)
    return selector.select(sources, question, relevance=gate.score if gate else None)


def guide(sources: Sources, question: str = "", *, reranker: bool | str = False) -> QuoteConstraint:
    """The guided grammar of `constrained`, for your own `QuoteProcessor`. Sources count from 1."""
    selection = select(sources)
    return quote_constraint(selection, question, Grounder(selection.citable, _reranker(reranker)))


def _strategy(asked: Strategy | Literal["auto"], model: ChatModel | None) -> Strategy:
    if asked not in ("auto", "constrained"):
        return asked
    if model and "quotes" in model.info.constraints:
        return "constrained"
    if asked == "constrained":
        raise InputError(
            'This model cannot be held to a grammar. Use strategy="posthoc" or "pointer", a local model, '
            "or name the server that it runs on with `server=`."
        )
    return "posthoc"


def resolve_verifier(
    asked: VerifierLike, model: ChatModel | None
) -> tuple[Verifier | Literal["llm"] | None, ChatModel | None]:
    """Settle "auto", and turn a name into its verifier. A chat model gives "llm", and is the second value."""
    if isinstance(asked, str | os.PathLike):
        if asked == "auto":
            return resolve_verifier("nli" if hub.can_run_locally() else "llm" if model else None, model)
        if isinstance(asked, str) and asked.strip().lower() in ("", "none", "null", "off", "false"):
            raise InputError(f"`verifier` cannot be {asked!r}. For no verifier, pass None, not a string.")
        if asked == "llm" and not model:
            raise InputError('verifier="llm" needs a model to ask. Pass one as `model`.')
        if asked == "llm":
            return "llm", None
        return LocalVerifier() if asked == "nli" else NliVerifier(os.fspath(asked)), None
    if asked is None or callable(getattr(asked, "verify", None)):
        return cast(Verifier | None, asked), None
    try:
        return "llm", as_chat_model(asked)
    except InputError as error:
        raise InputError(
            f'`verifier` cannot be a {type(asked).__name__}. Give "auto", "nli", "llm", a hub name, None, '
            "a chat model, or an object with a method verify(checks) that returns one Verdict for each. "
            f"{error}"
        ) from None


def _reranker(asked: bool | str) -> Reranker | None:
    return Reranker(asked) if isinstance(asked, str) else Reranker() if asked else None


def _turns(messages: Iterable[Message]) -> list[Message]:
    turns: list[Message] = []
    for message in messages:
        if not isinstance(message, Mapping) or not all(
            isinstance(message.get(k), str) for k in ("role", "content")
        ):
            raise InputError(
                f'A message must be a dict with the strings "role" and "content", not {message!r:.80}.'
            )
        role, content = message["role"], message["content"]
        turns.append({"role": role, "content": unmark(content) if role == "assistant" else content})
    return turns


def _text(name: str, value: str, blank: bool = True) -> str:
    if not isinstance(value, str):
        raise InputError(f"`{name}` must be a string, not a {type(value).__name__}.")
    if len(value) > MAX_ANSWER_CHARACTERS:
        raise InputError(
            f"`{name}` has {len(value):,} characters, and the limit is {MAX_ANSWER_CHARACTERS:,}. "
            "Give it in parts."
        )
    if not blank and not value.strip():
        raise InputError(f"`{name}` is empty. Give it some words.")
    return encodable(value)


def _check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"`{name}` must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def _check_count(name: str, value: object) -> None:
    if not isinstance(value, int) or value < 1:
        raise InputError(f"`{name}` must be a whole number of 1 or more, not {value!r}.")
