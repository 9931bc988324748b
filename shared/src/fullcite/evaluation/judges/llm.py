"""CiteEval's IterCoE on a chat model: one call for the types, and one for reasons, edits and ratings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fullcite.evaluation.judges.asking import RATING, Asker, Schema, Task, choice, record
from fullcite.evaluation.judges.edits import Action, Edit
from fullcite.evaluation.judges.reviews import Context, Review
from fullcite.evaluation.rows import Reference, Row, Statement
from fullcite.generation.models import ModelLike

# The type `model` is asked for as two, because only one of them is excused from citing.
_KINDS = {
    "query": Review(Context.QUERY),
    "retrieval": Review(Context.RETRIEVAL),
    "response": Review(Context.RESPONSE),
    "knowledge": Review(Context.MODEL, unsourced=True),
    "filler": Review(Context.MODEL),
}
_FATES = [Action.KEEP, *(action for action in Action if action.startswith("delete"))]
_ADDITIONS = [action for action in Action if action.startswith("add")]

_EXAMPLE = {
    "question": "When is the museum open?",
    "sources": {"1": "The museum opens at 9.", "2": "The cafe serves soup.", "3": "The museum closes at 5."},
    "answer": {
        "1": "You asked when the museum is open.",
        "2": "It opens at 9 and closes at 5.",
        "3": "So it is open for eight hours.",
        "4": "Entry is free.",
    },
}
_TYPES = Task(
    "context_types",
    """\
You are given a question, the sources that were retrieved for it, and an answer in numbered sentences. Say \
what each sentence rests on.

retrieval: a source backs all or some of it. This wins over any other type, and is the choice when in doubt.
query: it only repeats the question.
response: it follows from earlier sentences of the answer alone, or only says that no answer was found.
knowledge: it states a fact that no source backs.
filler: it states nothing, as a greeting, heading or transition does.""",
    (
        {**_EXAMPLE, "judge": ["1", "2", "3", "4"]},
        {"1": "query", "2": "retrieval", "3": "response", "4": "knowledge"},
    ),
    reply_tokens=12,
)
_EDITS = Task(
    "citation_edits",
    """\
You review the citations of an answer against its question and all the sources, cited or not. "judge" has \
the citations of each sentence to review, by letter. One with a "quote" cites those words only. For each \
sentence, give in this order:

reason: in a few words, what its citations back and what they miss.

citations: what should happen to each.
keep: it is good.
delete-misleading: it is irrelevant to the sentence, or contradicts it.
delete-substandard: it is relevant, but another source is better.
delete-redundant: it is relevant, but the other citations suffice.

add: the sources to cite as well, often none.
add-evidence: it backs a point that the citations miss. Give source "0" for a fact that no source has.
add-refinement: it replaces a substandard citation.
add-credibility: it corroborates a sentence that is fully backed.
Make as few edits as will cover every main point, and leave at most three citations if you can.

rating: of the citations as given, before your edits.
5 they back all of the sentence, and none is spare. 4 one small gap or one spare citation. 3 clear gaps or \
several poor citations. 2 the main point is not backed, or many citations mislead. 1 nothing is backed.""",
    (
        {
            **_EXAMPLE,
            "judge": {"2": {"a": {"source": "1"}, "b": {"source": "2"}}, "4": {"a": {"source": "3"}}},
        },
        {
            "2": {
                "reason": "1 gives the opening. 2 is about the cafe. The closing is in 3.",
                "citations": {"a": "keep", "b": "delete-misleading"},
                "add": [{"source": "3", "action": "add-evidence"}],
                "rating": 3,
            },
            "4": {
                "reason": "No source gives a price.",
                "citations": {"a": "delete-misleading"},
                "add": [{"source": "0", "action": "add-evidence"}],
                "rating": 1,
            },
        },
    ),
    reply_tokens=160,
)


class LlmReviewer:
    """The call for types sees no citations, and the call for edits sees no types."""

    def __init__(self, model: ModelLike, name: str | None = None) -> None:
        self._asker = Asker(model, name)
        self.name = self._asker.name

    def warm_up(self) -> None:
        self._asker.warm_up()

    def review(self, row: Row, earlier: Mapping[int, Review] | None = None) -> list[Review]:
        numbers = {source.id: str(number) for number, source in enumerate(row.sources, 1)}
        statements = {str(number): statement for number, statement in enumerate(row.statements, 1)}
        material = {
            "question": row.question or "",
            "sources": {
                numbers[s.id]: f"({s.heading}) {s.text}" if s.heading else s.text for s in row.sources
            },
            "answer": {key: statement.text for key, statement in statements.items()},
        }
        if earlier is None:
            kinds = self._asker.ask(
                _TYPES,
                lambda keys: {**material, "judge": keys},
                dict.fromkeys(statements, choice(list(_KINDS))),
            )
            typed = {key: _KINDS[kind] for key, kind in kinds.items()}
        else:
            typed = {str(at + 1): Review(old.context, unsourced=old.unsourced) for at, old in earlier.items()}
        answers = self._asker.ask(
            _EDITS,
            lambda keys: {**material, "judge": {key: _shown(statements[key], numbers) for key in keys}},
            {
                key: _schema(statements[key], len(numbers))
                for key, review in typed.items()
                if statements[key].references or review.context == Context.RETRIEVAL
            },
        )
        return [
            _with_answer(review, answers[key], statements[key], row) if key in answers else review
            for key, review in typed.items()
        ]


def _lettered(statement: Statement) -> dict[str, Reference]:
    """Letters, so that a citation's place is not taken for a source's number."""
    return {chr(97 + at % 26) * (at // 26 + 1): one for at, one in enumerate(statement.references)}


def _shown(statement: Statement, numbers: Mapping[str, str]) -> dict[str, dict[str, str]]:
    return {
        letter: {"source": numbers[one.doc_id or ""], **({"quote": one.quote} if one.quote else {})}
        for letter, one in _lettered(statement).items()
    }


def _schema(statement: Statement, sources: int) -> Schema:
    addition = record({"source": choice([str(n) for n in range(sources + 1)]), "action": choice(_ADDITIONS)})
    fields = {
        "reason": {"type": "string", "maxLength": 200},
        "citations": record(dict.fromkeys(_lettered(statement), choice(_FATES))),
        "add": {"type": "array", "items": addition, "maxItems": 3},
        "rating": RATING,
    }
    return record(fields if statement.references else {name: fields[name] for name in ("reason", "add")})


def _with_answer(review: Review, answer: Mapping[str, Any], statement: Statement, row: Row) -> Review:
    edits = [Edit(Action(answer["citations"][letter]), one) for letter, one in _lettered(statement).items()]
    kept = {edit.reference.doc_id for edit in edits if edit.reference and edit.action == Action.KEEP}
    for addition in answer["add"]:
        number, action = int(addition["source"]), Action(addition["action"])
        if not number:
            edits.append(Edit(Action.ADD_EVIDENCE, None))
        # More of a source that is quoted can be evidence, but it cannot corroborate itself.
        elif action != Action.ADD_CREDIBILITY or row.sources[number - 1].id not in kept:
            edits.append(Edit(action, Reference(str(number), row.sources[number - 1].id)))
    rating = answer["rating"] if statement.references else None
    return replace(review, rating=rating, edits=edits, reason=answer["reason"])
