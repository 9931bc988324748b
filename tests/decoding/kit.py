"""Real tokenizers, and a stand-in for the network that follows a script."""

import json
from functools import cache
from string import printable

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, decoders, models

from fullcite.generation.local.grammar import Grammar
from fullcite.generation.local.vocabulary import vocabulary_of
from fullcite.grounding.grounder import Grounder
from fullcite.types.answer import Citation
from fullcite.types.model import QuoteConstraint
from fullcite.types.source import Source

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BYTE_LEVEL, BYTE_FALLBACK, UNIGRAM = FAMILIES = ("byte-level BPE", "byte fallback", "unigram")

LEAVE = "Staff get 25 days of leave."
HOTELS = "Hotels are capped at 150 EUR."


class BareTokenizer:
    """The part of a transformers tokenizer that the grammar reads. It spares these tests importing torch."""

    def __init__(self, backend, end):
        self.backend_tokenizer = backend
        self.eos_token_id = backend.token_to_id(end)

    def decode(self, tokens):
        return self.backend_tokenizer.decode(tokens)


@cache
def tokenizer_of(family):
    if isinstance(family, BareTokenizer):
        return family
    if family == BYTE_LEVEL:
        return BareTokenizer(
            Tokenizer.from_file(hf_hub_download(SMALL_MODEL, "tokenizer.json")), "<|im_end|>"
        )
    if family == UNIGRAM:
        path = hf_hub_download("FacebookAI/xlm-roberta-base", "tokenizer.json")
        return BareTokenizer(Tokenizer.from_file(path), "</s>")
    # DeBERTa-v3's SentencePiece model has byte fallback, which its tokenizer.json leaves switched off.
    with open(hf_hub_download("cross-encoder/nli-deberta-v3-xsmall", "tokenizer.json"), "rb") as file:
        settings = json.load(file)
    settings["model"]["byte_fallback"] = True
    backend = Tokenizer.from_str(json.dumps(settings))
    backend.decoder = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    )
    return BareTokenizer(backend, "[SEP]")


def with_tokens(*extra, without=""):
    """A tokenizer of single characters and a few longer tokens, for cases that the real ones lack."""
    names = ["</s>", *(name.replace(" ", "▁") for name in (*printable, *extra) if name != without)]
    backend = Tokenizer(models.BPE({name: token for token, name in enumerate(names)}, []))
    backend.add_special_tokens(["</s>"])
    backend.decoder = decoders.Metaspace()
    return BareTokenizer(backend, "</s>")


def numbered(*texts):
    return {number: Source(id=f"s{number}", text=text) for number, text in enumerate(texts, 1)}


def plain(*texts):
    return QuoteConstraint(numbered(*texts))


def guided(*texts, question=""):
    """With the attributor's real ranking."""
    sources = numbered(*texts)
    grounder = Grounder(list(sources.values()))
    return QuoteConstraint(
        sources, question, lambda claim, before: grounder.rank(claim, question=question, preceding=before)
    )


def all_equal(*texts):
    """Every claim has each whole source as a candidate."""
    sources = numbered(*texts)
    candidates = [Citation.of(source, 0, len(source.text), "attributed") for source in sources.values()]
    return QuoteConstraint(sources, "", lambda claim, before: candidates)


def start(constraint, family=BYTE_LEVEL, max_tokens=400, reasoning=False):
    tokenizer = tokenizer_of(family)
    grammar = Grammar.of(vocabulary_of(tokenizer), {tokenizer.eos_token_id}, constraint)
    return grammar.start(max_tokens, reasoning)


class Writer:
    """Gives logits as a model would that wants to write `script` and then stop.

    Where the grammar forces other text, it takes the longest way on, and then returns to its script.
    """

    rewinds = True

    def __init__(self, script, family=BYTE_LEVEL, prompt=(0,)):
        self.tokenizer = tokenizer_of(family)
        self.vocabulary = vocabulary_of(self.tokenizer)
        self.script = script.encode()
        self.prompt = list(prompt)
        self.passes = 0

    def logits(self, tokens, last=1):
        self.passes += 1
        reply = tokens[len(self.prompt) :]
        return np.stack([self.after(reply[: len(reply) - back]) for back in reversed(range(last))])

    def after(self, reply):
        rest, off_script = self.script, False
        for piece in map(self.vocabulary.piece, reply):
            if off_script:
                off_script = piece != b"}"
            elif rest.startswith(piece):
                rest = rest[len(piece) :]
            else:
                off_script = True
        logits = np.zeros(len(self.vocabulary.pieces), np.float32)
        logits[self.vocabulary.closing] = -1
        if not off_script:
            wanted = self.vocabulary.first_tokens(rest) if rest else [self.tokenizer.eos_token_id]
            logits[wanted] = 40 - 10 * np.arange(len(wanted)) / len(wanted)
        return logits


def write(script, constraint, family=BYTE_LEVEL, **options):
    """What a model that wants to write `script` does write, one token at a time."""
    writer, state, reply = Writer(script, family), start(constraint, family, **options), []
    while state.room and not (state := state.choose(writer.after(reply))).stopped:
        reply.append(state.token)
    return writer.vocabulary.read(reply).decode()
