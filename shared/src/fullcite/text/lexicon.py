"""Word lists. Every entry is folded: lower case, without accents."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _synonyms(groups: str) -> dict[str, str]:
    """From each word of the comma-separated groups to the first word of its group."""
    return {word: group.split()[0] for group in groups.split(",") for word in group.split()}


NEGATIONS = _set("""
    not no never neither nor none nobody nothing nowhere without
    nicht kein keine keinen keinem keiner keines nie niemals nichts ohne
    ne pas jamais aucun aucune sans nunca ningun ninguna nao niet geen
    не нет ни без никогда нельзя لا لم لن ليس ليست بدون नहीं 不 没 沒 无 無 未 非 勿 禁 안 못
""")

MODALS = _synonyms("""
    must shall muss mussen doit doivent debe deben должен должна должны يجب 须 須,
    should ought soll sollen sollte sollten devrait deberia следует 应 應,
    may might can could kann konnen darf durfen peut peuvent puede pueden может могут можно يمكن 可,
    will would
""")

CONDITIONS = _set("""
    if unless except excepting excluding only provided providing until when whenever while where whether
    but although though however otherwise subject assuming once after before
    wenn falls sofern ausser nur aber si sauf seulement mais salvo excepto solo pero
    если кроме только но اذا الا فقط لكن 如 若 除 仅 只 但
""")
"""Words that open a clause which limits the rest of its sentence."""

HEDGES = _set("""
    allege alleges alleged allegedly claim claims claimed deny denies denied doubt doubts doubted false
    falsely myth wrong wrongly mistaken mistakenly untrue incorrect incorrectly rumour rumor supposedly
    formerly previously proposed suppose refuted disproved retracted repealed revoked exception exceptions
    exempt condition apart besides instead rather
""")
"""Words that cast doubt on the rest of their sentence, or take something out of it."""

EXCLUSIONS = _set("""
    exclusion exclusions excluded excludes exceptions prohibited forbidden banned ineligible unsupported
    deprecated contraindications myths
""")
"""Words of a heading or lead-in that reverse what is listed under it."""

QUALIFIERS = _synonyms("""
    only solely nur seulement только فقط 仅 只, unless except excluding ausser sauf кроме 除,
    if wenn если 若, all every each, some several, always, sometimes, often usually, rarely seldom
""")

DIRECTIONS = _synonyms("""
    size+ more greater higher larger bigger longer above over exceed exceeds exceeding exceeded high large
        increase increases increased increasing rise rises rose risen rising raise raises raised raising
        grow grows grew grown gain gains gained up > ≥ 增 升 涨,
    size- less fewer lower smaller shorter below under low small
        decrease decreases decreased decreasing fall falls fell fallen falling reduce reduces reduced reducing
        lowers lowered decline declines declined drop drops dropped shrink shrinks shrank down < ≤ 减 降 跌,
    extreme+ most maximum max highest largest biggest longest greatest,
    extreme- least minimum min lowest smallest shortest fewest,
    time+ after later late latest last, time- before earlier early earliest prior,
    quality+ better best improve improves improved, quality- worse worst worsen worsens worsened,
    speed+ faster fastest quicker, speed- slower slowest,
    age+ older oldest, age- younger youngest newer newest,
    sign+ positive positively, sign- negative negatively,
    leave+ allow allows allowed permit permits permitted, leave- forbid forbids forbidden prohibit prohibits
        prohibited ban bans banned,
    duty+ mandatory compulsory required obligatory, duty- optional voluntary,
    consent+ accept accepts accepted approve approves approved, consent- reject rejects rejected
        denied refused,
    scope+ include includes included, scope- exclude excludes excluded,
    result+ win wins won, result- lose loses lost, truth+ true, truth- false,
    side+ inside internal, side- outside external,
    latitude+ north northern, latitude- south southern, longitude+ east eastern, longitude- west western
""")
"""From a word to its scale and its end of that scale, such as "size+"."""

OPPOSED_PREFIXES = (
    ("hyper", "hypo"), ("in", "ex"), ("im", "ex"), ("in", "de"), ("in", "out"), ("en", "de"), ("en", "dis"),
    ("over", "under"), ("pre", "post"), ("inter", "intra"), ("micro", "macro"), ("endo", "exo"),
    ("up", "down"), ("sub", "super"), ("pro", "anti"), ("homo", "hetero"), ("ab", "ad"), ("max", "min"),
)  # fmt: skip
NEGATING_PREFIXES = ("un", "non", "in", "im", "il", "ir", "dis", "a", "ab", "anti", "не")

UNITS = _synonyms("""
    % percent pct prozent, $ usd dollar dollars, € eur euro euros, £ gbp pound pounds lb lbs,
    ¥ yen yuan jpy cny rmb 元, ₹ inr rupee rupees, chf franc francs, cent cents, ° degree degrees,
    celsius, fahrenheit, seconds, minute minutes, hour hours hourly, day days daily 天, week weeks weekly 周,
    month months monthly, year years yearly annual annually, decade decades, century centuries,
    mm millimetre millimetres millimeter millimeters, cm centimetre centimetres centimeter centimeters,
    metre metres meter meters, km kilometre kilometres kilometer kilometers, mile miles, foot feet ft,
    inch inches, mcg μg microgram micrograms, mg milligram milligrams, gram grams, kg kilogram kilograms,
    ton tons tonne tonnes, ounce ounces oz, ml millilitre millilitres milliliter milliliters,
    litre litres liter liters, gallon gallons, kb kilobyte kilobytes, mb megabyte megabytes,
    gb gigabyte gigabytes, tb terabyte terabytes, kw kilowatt kilowatts, mw megawatt megawatts, kwh, mph,
    acre acres, hectare hectares
""")
UNITS_AFTER_A_NUMBER = _synonyms("""
    seconds second s sec secs, ms millisecond milliseconds, minute min mins, hour h hr hrs, year yr yrs 年,
    metre m, mile mi, gram g, litre l, celsius c, fahrenheit f, am a.m, pm p.m
""")

_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_ORDINALS = """zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for row in (_ONES, _ORDINALS) for value, word in enumerate(row.split())}
NUMBER_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)} | {"thirtieth": 30}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
SCALES |= {"bn": 10**9, "trillion": 10**12, "十": 10, "百": 100, "千": 10**3, "万": 10**4, "亿": 10**8}
HAN_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}

MONTHS = _synonyms("""
    01 january jan januar janvier enero января, 02 february feb februar fevrier febrero февраля,
    03 march mar marz marzo марта, 04 april apr avril abril апреля, 05 may mai mayo мая,
    06 june jun juni juin junio июня, 07 july jul juli juillet julio июля,
    08 august aug aout agosto августа, 09 september sep sept septembre septiembre сентября,
    10 october oct oktober octobre octubre октября, 11 november nov novembre noviembre ноября,
    12 december dec dezember decembre diciembre декабря
""")
WEEKDAYS = _set("monday tuesday wednesday thursday friday saturday sunday")

REPLIES = _set("""
    yes no yeah nope correct incorrect true false indeed certainly absolutely exactly maybe
    ja nein oui non si да нет نعم لا 是 是的 不 不是 否 对 可以 不可 没有
""")
"""Words that answer a question without repeating any of it."""

PRONOUNS = _set("it its he his him she her they their them this these that those such both former latter")

STOP_WORDS = PRONOUNS | _set("""
    a an the and or but if then than so as of at by for from in into on onto to with within about per via
    is are was were be been being am do does did done has have had having get gets got
    i me my we us our you your who whom whose which what when where why how there here also too very just
    can could may might must shall should will would not no nor yes any each some other s t d ll re ve m
    don doesn didn isn aren wasn weren hasn haven
    der das den dem des ein eine einen einem einer eines und oder ist sind wird werden wurde wurden
    von zu zum zur mit im auf fur aus bei nach als auch sich es er sie wie wer welche welcher welches wann wo
    le la les un une du de et est sont dans sur au aux que qui el los las una y en por con del se
    и в во на с со к по из от до за для о об у а что как это был была было были он она они его их
    кто где когда какои какая какое какие сколько ли
    في من على الى عن مع ان ما ماذا هو هي هذا هذه التي الذي كان كانت او و كم متى اين هل
    的 了 是 在 和 也 之 什么 哪些 哪个 多少 の は を に が
    का की के को में से पर है हैं था थी थे और या यह वह ने भी एक लिए
""")

FOREIGN_STOP_WORDS = _set("""
    die ich du wir ihr hat haben hatte war waren kann dass um uber vom bis noch nur man sein seine ihre diese
    il ils elle elles nous vous ce cette ces qu ont ete pour par avec son sa ses ou
    al lo su sus para es fue ha han como mas este esta unos unas
    di da della dello delle dei degli nel nella alla alle ai che sono gli uno hanno
    os um uma em na nas nos ao dos sao foi com tem
    het een van zijn voor op te dat met aan er bij wordt heeft naar
    och ar att pa av det og til har som ett jest sie ze bir ve icin ile bu yang dan untuk dengan adalah dari
""")
"""Stop words only in a text that is not English, where "die", "son" and "van" mean something."""
