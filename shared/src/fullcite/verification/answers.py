"""Judges a short answer against the other answers that its evidence could give.

Alone, an NLI model accepts "Who won? Denver" for any team in the sentence, and doubts most of "Yes".
"""

from fullcite.text.words import compiled
from fullcite.verification.entailment import EntailmentModel, Inference
from fullcite.verification.passages import roots_of
from fullcite.verification.reading import Reading

_NUMBER = r"\d(?:[\d,.]*\d)?"
_NAME = r"(?<= )\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)*|^\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)+"
_MOST_OTHERS = 3
# Evidence that settles nothing still speaks against "No" a little more than against "Yes".
_YES_ABOVE, _NO_BELOW = 4.0, -2.0


def weigh_polarity(model: EntailmentModel, premise: str, question: str, polarity: bool) -> Inference:
    """The log-odds that the evidence gives this reply, and that it gives the opposite one."""
    yes, no = model.infer([(premise, f"{question} Yes."), (premise, f"{question} No.")])
    if yes.contradicted is None or no.contradicted is None:
        for_yes, for_no = min(yes.entailed, -no.entailed), min(no.entailed, -yes.entailed)
    else:
        margin = no.contradicted - yes.contradicted
        for_yes, for_no = margin - _YES_ABOVE, _NO_BELOW - margin
    return Inference(for_yes, for_no) if polarity else Inference(for_no, for_yes)


def other_answers(reading: Reading) -> list[str]:
    """The evidence's other numbers for a number, or its other names for a name."""
    own = reading.statement.own
    if reading.figures:
        pattern = _NUMBER
    elif own[:1].isupper():
        pattern = _NAME
    else:
        return []
    found = (other for passage in reading.passages for other in compiled(pattern).findall(passage.text))
    values = {figure.value for figure in reading.figures}
    others = [other for other in found if not roots_of(other) & (reading.wanted | values)]
    return list(dict.fromkeys(others))[:_MOST_OTHERS]
