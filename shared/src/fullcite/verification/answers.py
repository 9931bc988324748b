"""Restates a short answer and its question as one sentence, which is what an NLI model was trained on."""

import re

from fullcite.text.words import compiled

AUXILIARY = r"(?:is|are|was|were|do|does|did|can|could|may|must|shall|should|will|would|has|have|had|am)"
_PRONOUN = r"(?:you|we|they|he|she|it|there)"
_PARTICIPLE = r"(?:\w\w+ed|paid|born|made|built|held|sent|kept|taken|given|known|found|due)"
_COMMON_VERB = (
    r"(?:get|need|have|pay|cover|include|offer|provide|allow|support|require|apply|receive|take|be)"
)
_INVERTED = (
    rf"(?P<verb>{AUXILIARY}) (?:(?P<subject>{_PRONOUN})(?P<rest>(?: .*)?)"
    r"|(?<=\b(?:do|does|did) )(?P<subject>(?-i:\p{Lu}\S*+(?: [\p{Lu}\d]\S*+)*+))(?P<rest> .*)"
    rf"|(?P<subject>(?:(?:the|an?|your) )?+(?:\S+ ){{0,3}}?\S+)(?P<rest> {_COMMON_VERB}\b.*))"
)
# Models take "you" for any reader of a policy, but "I" for one particular person.
_SECOND_PERSON = {"I": "you", "i": "you", "me": "you", "my": "your", "Am": "Are", "am": "are"}
_NUMBER = r"\d(?:[\d,.]*\d)?"
_NAME = r"(?<= )\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)*|^\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)+"


def restate_reply(question: str, yes: bool) -> str:
    """ "Can I fly?" and "No" give "You can not fly." A question of another shape is left as it is."""
    question = _as_asked_back(question)
    asked = question.rstrip("? ")
    shapes = (
        rf"(?i){_INVERTED}",
        rf"(?i)(?P<verb>is|are|was|were) (?P<subject>.+?)(?P<rest> {_PARTICIPLE}\b.*)",
        *[r"(?i)(?P<verb>do|does|did) (?P<subject>.+)(?P<rest>)"] * yes,
    )
    for shape in shapes:
        if found := compiled(shape).fullmatch(asked):
            return _sentence(_uninvert(**found.groupdict(), negated=not yes))
    return f"{question} {'Yes' if yes else 'No'}."


def restate_answer(question: str, answer: str) -> str:
    """ "How long is leave?" and "25 days" give "Leave is 25 days." """
    question, phrase = _as_asked_back(question), answer.rstrip(".")
    asked = question.rstrip("? ")
    if found := compiled(r"(?i)(?:what|who|how \w+)(?:'s| (is|are|was|were)) (.+)").fullmatch(asked):
        if not compiled(rf"^(?:{_PARTICIPLE}|{_PRONOUN}|\w+ing)\b|\b{_PARTICIPLE}$").search(found[2]):
            return _sentence(f"{found[2]} {found[1] or 'is'} {phrase}")
    elif found := compiled(rf"(?i)who (?!{AUXILIARY}\b)(.+)").fullmatch(asked):
        return _sentence(f"{phrase} {found[1]}")
    elif found := compiled(rf"(?i)(?:when|where|what|how (?:many|much)( .+?)?) {_INVERTED}").fullmatch(asked):
        counted = found[1] or ""
        if counted.split()[:1] == phrase.split()[-1:]:
            counted = counted[len(counted.split()[0]) + 1 :]
        elif counted and phrase[-1:].isalpha() and " " in phrase:
            counted = f" of{counted}"
        rest, condition = re.split(r"(?= if | when |$)", found["rest"], maxsplit=1)
        return _sentence(f"{_uninvert(found['verb'], found['subject'], rest)} {phrase}{counted}{condition}")
    return f"{question} {answer}"


def other_answers(answer: str, evidence: str) -> list[tuple[str, str]]:
    """The answer's number or name, with each other one that the evidence offers in its place.

    Alone, an NLI model accepts "Who won? Denver" for any team in the sentence.
    """
    if number := re.search(_NUMBER, answer):
        own, pattern = number[0], _NUMBER
    elif answer[:1].isupper():
        own, pattern = answer.rstrip("."), _NAME
    else:
        return []
    return [(own, other) for other in dict.fromkeys(compiled(pattern).findall(evidence))]


def _as_asked_back(question: str) -> str:
    first_person = compiled(
        rf"\b(?:[Aa]m(?= [Ii]\b)|(?<=\b(?:if|when) [Ii] )am|(?<=\b(?i:{AUXILIARY}|if|when) )[Ii]|me|my)\b"
    )
    return first_person.sub(lambda word: _SECOND_PERSON[word[0]], question)


def _uninvert(verb: str, subject: str, rest: str, negated: bool = False) -> str:
    verb = verb.lower()
    if verb in ("do", "does", "did") and not negated:
        return subject + rest
    return f"{subject} {verb}{' not' * negated}{rest}"


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
