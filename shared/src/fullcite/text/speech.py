"""Tells sentences that state something from small talk and from declining to answer.

A sentence that matches here is never checked, so each pattern must cover all of it.
"""

import re
from functools import cache
from typing import Literal

Speech = Literal["statement", "aside", "decline"]

DECLINE = "I cannot answer this from the sources."
"""What a model is told to write when the sources hold no answer."""

# The rest of one clause. A second clause could state a fact.
_TURN = r"\b(?:but|however|although|though|because|since|instead|only|aber|mais|pero)\b|但|不过"
_REST = rf"(?:(?!{_TURN})[^,;:，；—])*"
_PAPERS = r"(?:sources?|documents?|context|texts?|passages?|excerpts?|information|handbook)"
_GIVEN = r"(?:(?:provided|given|available|retrieved|supplied|above) )?"
_NOT = r"(?: ?not|n't)"

_ASIDES = (
    r"(?:hello|hi|hey|greetings)(?: there| again)?|good (?:morning|afternoon|evening|luck)|(?:good)?bye",
    r"sure(?: thing)?|certainly|of course|ok(?:ay)?|alright|great|no problem|my pleasure",
    r"(?:i'm |i am )?sorry",
    r"(?:many )?thanks(?: a lot)?|thank you(?: very much)?",
    r"(?:thanks|thank you) for (?:asking|your \w+|the question)",
    r"you(?:'re| are) (?:very )?welcome|(?:that's an? |that is an? )?(?:good|great|excellent) question",
    r"(?:i )?hope (?:this|that|it) (?:helps|helped|answers your question)|have a (?:good|great|nice) \w+",
    r"(?:i'm |i am |i'd be |i would be )?(?:happy|glad|here) to (?:help|assist)(?: you)?(?: with that)?",
    r"i can help(?: you)?(?: with that)?|i(?:'m| am) (?:doing )?(?:fine|well|good|great)|nice to meet you",
    rf"(?:please |just )?(?:let me know|feel free to (?:ask|reach out)|don't hesitate to ask){_REST}",
    r"if you (?:have|need) (?:any |more |other |further )+\w+(?=,)",
    r"let(?: me|'s) (?:explain|see|check|look|summari[sz]e)",
    r"here(?:'s| is| are) (?:what i found|(?:an?|the|some) (?:\w+ )?"
    r"(?:summary|overview|answer|details|points|steps|list|example|code))",
    r"in (?:short|summary|conclusion)|to sum up|for example",
    r"hallo|guten (?:tag|morgen|abend)|danke|vielen dank|gerne?|gern geschehen|bonjour|merci|de rien",
    r"hola|gracias|de nada|olá|obrigad[oa]|ciao|grazie|привет|здравствуйте|спасибо|пожалуйста|مرحبا|شكرا",
    r"[你您]好|谢谢|不客气|好的|再见|希望.{0,6}有所?帮助|こんにちは|ありがとうございます|안녕하세요|감사합니다",
)
_EXCUSE = (
    rf"(?:(?:i'm |i am )?(?:sorry|afraid)|i apologi[sz]e|unfortunately|however"
    r"|it (?:appears|seems)(?: that)?|leider|很?抱歉|对不起|извините|к сожалению"
    rf"|(?:based on|from|according to) the {_GIVEN}{_PAPERS}(?: provided)?)[,，]? ?(?:but )?"
)
_DECLINES = (
    rf"i(?: can't| (?:can|could|do|did){_NOT}|(?: am|'m| was)(?: unable| not able) to) "
    r"(?:find|answer|know|tell|determine|say|see|locate|provide|help"
    r"|have (?:enough |any |that |the |sufficient )?(?:information|answer|details))",
    r"i (?:have|found) (?:no (?:relevant )?(?:information|answer|mention)|nothing)",
    rf"(?:the|these|this|your) {_GIVEN}{_PAPERS}(?: provided| given)? do(?:es)?{_NOT} (?:\w+ly )?"
    r"(?:mention|say|state|specify|address|answer|discuss|cover (?:this|that|it)"
    r"|(?:contain|provide|include|give|have) (?:\w+ ){0,2}(?:information|answer|details))",
    rf"none of the {_GIVEN}{_PAPERS} (?:mention|say|state|specif|address|answer|discuss|contain)",
    rf"(?:there is |there's )?(?:no|not enough|insufficient) (?:\w+ )?(?:information|mention|answer)\b"
    rf"(?=$|{_REST}\b{_PAPERS})",
    rf"(?:that|this|it|the answer|(?:that|this|the) information) (?:is|can){_NOT} (?:be )?"
    r"(?:(?:mentioned|stated|covered|found|specified|provided|given|addressed|answered|determined) )?"
    rf"(?:in|by|from) the {_GIVEN}{_PAPERS}",
    r"(?:ich kann|kann ich|das kann ich) [^,]*nicht (?:beantworten|finden)",
    r"(?:das )?(?:ich weiß(?: es)?|weiß ich) nicht",
    r"die (?:quellen|dokumente) enthalten (?:dazu )?keine|je ne (?:sais pas|peux pas répondre|trouve pas)",
    r"no (?:lo sé|puedo (?:responder|encontrar))",
    r"(?:я )?не (?:знаю|могу (?:ответить|найти))|لا (?:أعرف|أستطيع|يمكنني)",
    r"(?:根据[^，]{0,10}，?)?(?:我(?:不知道|无法|不能|没有?找到|找不到)|无法[^，]{0,12}回答)",
    r"(?:所?提供的)?(?:文档|资料|来源|上下文)中?(?:没有|未)(?:提|找到|相关|关于)",
)


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    aside = "(?:" + "|".join(_ASIDES) + ")"
    decline = "(?:" + "|".join(_DECLINES) + ")"
    return (
        re.compile(rf"{aside}(?:[,，] ?{aside}){{0,3}}"),
        re.compile(rf"(?:{_EXCUSE}){{0,3}}{decline}{_REST}(?:, so {decline}{_REST})?"),
    )


def speech_of(sentence: str) -> Speech:
    plain = " ".join(sentence.lower().replace("’", "'").split()).strip("*_\"' ¡")
    if plain.endswith(("?", "？", "؟")) or not any(map(str.isalnum, plain)):
        return "aside"
    if len(plain) > 300:
        return "statement"
    plain = plain.rstrip(".!。！…:： 😊🙂👋")
    aside, decline = _patterns()
    if decline.fullmatch(plain):
        return "decline"
    return "aside" if aside.fullmatch(plain) and not any(map(str.isdigit, plain)) else "statement"
