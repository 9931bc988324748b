"""Rule-made lessons on JSON: yes, no and null fields, and opening hours. Written data has too few of each."""

import json
import random
import re
from collections.abc import Iterator

from fullcite.types.source import Source
from fullcite.types.verifier import Check
from training.examples import Example, Lesson

_OFFERS = {
    "OutdoorSeating": ("outdoor seating", "seating outdoors", "an outdoor seating area"),
    "RestaurantsTakeOut": ("takeout", "take-out options", "takeout service"),
    "RestaurantsReservations": ("reservations",),
    "WiFi": ("WiFi", "Wi-Fi", "WiFi access"),
    "Music": ("music", "live music", "background music"),
    "home_delivery": ("delivery", "home delivery"),
    "wheelchairAccess": ("wheelchair access",),
    "has_pool": ("a pool", "a swimming pool"),
    "Catering": ("catering", "catering services"),
    "phone_support": ("phone support", "support by phone"),
}
_PARKING = {
    "garage": ("garage parking", "a parking garage"),
    "street": ("street parking", "parking on the street"),
    "lot": ("a parking lot", "lot parking"),
    "valet": ("valet parking", "valet service"),
    "validated": ("validated parking",),
}
_MOODS = ("casual", "trendy", "romantic", "intimate", "classy", "upscale", "touristy", "hipster")
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_SUBJECTS = (
    "The business",
    "It",
    "The restaurant",
    "This establishment",
    "The place",
    "Additionally, the venue",
)
_HAS = (
    "{s} offers {yes}.",
    "{s} provides {yes} for its customers.",
    "Amenities include {yes}.",
    "{s} has {yes}.",
)
_LACKS = ("{s} does not offer {no}.", "However, they do not have {no}.", "There is no option of {no}.")
_BOTH = (
    "{s} offers {yes}, but does not provide {no}.",
    "While it does not have {no}, guests can enjoy {yes}.",
    "{s} lacks {no}, though it does come with {yes}.",
)
_SILENT = ("No information is given about {null}.", "The data does not specify whether it has {null}.")
_FEELS = ("The ambiance is {mood}.", "{s} has a {mood} atmosphere.", "{s} offers {yes} in a {mood} setting.")
_VALUES = {"yes": True, "mood": True, "no": False, "null": None}

Part = tuple[str, str]
"""Some words, and their fault: "baseless", "conflict" or none."""


def lessons(count: int) -> Iterator[Lesson]:
    for number in range(count):
        chance = random.Random(number)
        offers = {key: chance.choice((True, True, False, None)) for key in chance.sample(sorted(_OFFERS), 6)}
        parking = {key: chance.choice((True, False, False, None)) for key in _PARKING}
        moods = {key: chance.choice((True, False, False, None)) for key in chance.sample(_MOODS, 5)}
        nested = {"BusinessParking": parking, "Ambience": moods}
        for key, values in nested.items():
            if chance.random() < 0.2:
                values.update(dict.fromkeys(values))
                nested[key] = None
        hours, stars = _hours(chance), chance.choice((2.5, 3.0, 3.5, 4.0, 4.5))
        record = {
            "hours": {day: "{}:{}-{}:{}".format(*span) for day, span in hours.items()},
            "attributes": {**offers, **nested},
            "stars": stars,
            "reviews": [{"stars": float(chance.randint(1, 5))} for _ in range(3)],
        }
        facts = {_OFFERS[key]: offers.get(key) for key in _OFFERS} | {
            _PARKING[k]: v for k, v in parking.items()
        }
        sentences = [
            _listing(facts, {(mood,): moods.get(mood) for mood in _MOODS}, chance) for _ in range(10)
        ]
        sentences += [_opening(hours, chance) for _ in range(5)] + [_rating(stars, chance)]
        made = [_example(parts) for parts in sentences if parts]
        yield Lesson(f"records {number}", [Source(id="0", text=json.dumps(record))], made)


def _example(parts: list[Part]) -> Example:
    claim, faults = "", []
    for words, fault in parts:
        faults += [(len(claim), len(claim) + len(words))] * bool(fault)
        claim += words
    is_remark = claim.startswith(tuple(frame[:12] for frame in _SILENT))
    verdicts = tuple(sorted({fault for _, fault in parts if fault})) or (
        "no_claim" if is_remark else "supported",
    )
    return Example(Check(claim, ()), verdicts, faults)


def _listing(facts: dict, moods: dict, chance: random.Random) -> list[Part]:
    """A sentence that lists fields. In two of five, one item does not belong."""
    frame = chance.choice(chance.choice((_HAS, _HAS, _LACKS, _BOTH, _BOTH, _FEELS, _SILENT)))
    pieces = re.split(r"\{(\w+)\}", frame.replace("{s}", chance.choice(_SUBJECTS)))
    spoiled = chance.choice(pieces[1::2]) if chance.random() < 0.4 else None
    parts: list[Part] = [(pieces[0], "")]
    for slot, after in zip(pieces[1::2], pieces[2::2], strict=True):
        known = moods if slot == "mood" else facts
        right = [names for names, value in known.items() if value is _VALUES[slot]]
        wrong = [names for names in known if names not in right]
        items = chance.sample(right, min(len(right), chance.randint(slot != spoiled, 2)))
        if slot == spoiled and wrong:
            items.insert(chance.randint(0, len(items)), chance.choice(wrong))
        if not items:
            return []
        for at, names in enumerate(items):
            fault = "" if names in right else "baseless" if known[names] is None else "conflict"
            joint = "" if not at else ", " if at + 1 < len(items) else " or " if slot == "no" else " and "
            parts += [(joint, ""), (chance.choice(names), fault)]
        parts.append((after, ""))
    return parts


def _hours(chance: random.Random) -> dict[str, tuple[int, int, int, int]]:
    usual = (
        chance.randint(6, 11),
        chance.choice((0, 0, 30)),
        chance.randint(14, 22),
        chance.choice((0, 0, 30)),
    )
    other = chance.choice((usual, (*usual[:2], usual[2] + 1, 0), (usual[0] + 1, 0, usual[2] - 1, 0)))
    changed = chance.choice((_DAYS[4:6], _DAYS[5:], _DAYS[6:]))
    closed = chance.choice(((), (), (), _DAYS[:1], _DAYS[6:], _DAYS[:2], _DAYS[5:]))
    return {day: other if day in changed else usual for day in _DAYS if day not in closed}


def _opening(hours: dict[str, tuple[int, int, int, int]], chance: random.Random) -> list[Part]:
    first, last = chance.choice(
        ((0, 7), (0, 7), (0, 5), (0, 4), (0, 6), (1, 6), (1, 7), (4, 6), (5, 7), (6, 7))
    )
    days = _DAYS[first:last]
    names = [f"on {' and '.join(days)}" if len(days) < 3 else f"{days[0]} through {days[-1]}"]
    names += {7: ["seven days a week", "daily", "every day"], 5: ["on weekdays"] * (not first)}.get(
        len(days), []
    )
    when = (chance.choice(names), "" if all(day in hours for day in days) else "conflict")
    subject = f"{chance.choice(_SUBJECTS)} {chance.choice(('is open', 'operates'))} "
    if chance.random() < 0.2:
        return [(subject, ""), when, (", with varying hours." if len({*hours.values()}) > 1 else ".", "")]
    span = chance.choice([hours[day] for day in days if day in hours] or list(hours.values()))
    span = (*span[:2], span[2] - 1, span[3]) if chance.random() < 0.08 else span
    style = chance.choice(("{h}:{m:02} {P}", "{h}:{m:02} {P}", "{h}:{m:02}{p}", "{H}:{m:02}"))
    start, end = (
        style.format(H=h, h=(h - 1) % 12 + 1, m=m, P="AM" if h < 12 else "PM", p="am" if h < 12 else "pm")
        for h, m in (span[:2], span[2:])
    )
    times = (
        f"from {start} to {end}",
        "" if all(hours.get(day, span) == span for day in days) else "conflict",
    )
    one, other = chance.sample([when, times], 2)
    return [(subject, ""), one, (" ", ""), other, (".", "")]


def _rating(stars: float, chance: random.Random) -> list[Part]:
    said = chance.choice((stars, stars, stars + 0.5, stars - 0.5))
    count = (
        (f" based on {chance.randint(8, 300)} reviews", "baseless") if chance.random() < 0.25 else ("", "")
    )
    rated = (f"{said} stars", "" if said == stars else "conflict")
    return [(f"{chance.choice(_SUBJECTS)} has an overall rating of ", ""), rated, count, (".", "")]
