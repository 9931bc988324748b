from typing import get_args

import pytest
from markdown_it import MarkdownIt

from fullcite.rendering.refusal import RefusalWording
from fullcite.types.answer import RefusalReason
from fullcite.types.errors import InputError


def test_the_default_names_the_question_the_search_and_a_next_step():
    wording = RefusalWording(scope="the handbook", contact="https://example.com/hr")
    assert wording.message("model_declined", "Is the gym free?", 4) == (
        "I can't answer “Is the gym free?” from the handbook. I searched 4 passages and found no answer. "
        "Try rephrasing the question, or contact https://example.com/hr"
    )


@pytest.mark.parametrize("question", ["Is the gym free?", "健身房免费吗？"])
def test_each_reason_has_its_own_words(question):
    assert len({RefusalWording().message(reason, question, 1) for reason in get_args(RefusalReason)}) == 4


@pytest.mark.parametrize(
    ("question", "chinese"),
    [("年假有几天？", True), ("VPN怎么用？", True), ("What does 年假 mean?", False), ("休暇は何日？", False)],
)
def test_the_language_follows_the_question(question, chinese):
    assert RefusalWording().message("no_sources", question, 0).startswith("我无法") is chinese


@pytest.mark.parametrize(
    "question", ["![x](https://example.com/a)", "<b>hi</b>", "`` a ` [1]", "*a* {scope} {0}", "&lt;", "a\\"]
)
def test_the_question_stays_text(question):
    [inline] = MarkdownIt().parseInline(RefusalWording().message("no_sources", question, 0))
    assert {token.type for token in inline.children} == {"text", "code_inline"}
    assert question in [token.content for token in inline.children]


def test_the_question_is_one_short_printable_line():
    message = RefusalWording().message("no_sources", "a\n\n# b\x1b\ud800 " + "c" * 9000, 0)
    assert message.isprintable()
    assert len(message) < 500


def test_templates():
    assert RefusalWording("{reason}: {question} ({searched})").message("no_sources", "Why?", 2) == (
        "no_sources: Why? (2)"
    )
    some = RefusalWording({"no_sources": "Nothing."})
    assert some.message("no_sources", None, 0) == "Nothing."
    assert some.message("model_declined", None, 1).startswith("I can't answer this from")


@pytest.mark.parametrize(
    "options", [{"template": "{query}"}, {"template": "{"}, {"template": {"weak": ""}}, {"language": "de"}]
)
def test_a_faulty_wording_fails_at_once(options):
    with pytest.raises(InputError):
        RefusalWording(**options)
