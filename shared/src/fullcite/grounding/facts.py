"""The figures of a request's sources, each with what it is a figure of."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest

from fullcite.grounding.index import Index
from fullcite.text.grid import cell_text, figure_in
from fullcite.text.quantities.amounts import Amount, Scale, currency_in, scale_in
from fullcite.text.quantities.mentions import read_mentions
from fullcite.text.quantities.vocabulary import CHANGE, is_year, naming_words, weight
from fullcite.text.units import Grid, Place, Units
from fullcite.types.answer import Cell, Citation

_MOST_UNITS = 40
_SMALL_TABLE = 80
_MOST_CELLS = 40
_PER_ITEM = re.compile(
    r"(?i)\bper\b(?! cent)|\beps\b"
    r"|(?:share|stock|exercise|selling|average|unit|closing) price|\bratio\b|\bpar value|每股|/股"
)
_RATE = re.compile(r"(?i)%|\bpercent|\bper cent")
_EXCEPT = re.compile(r"(?i)except\b(.*)")
_OWN_UNIT = re.compile(
    r"(?i)per[- ](?:\w+ )?(?:share|unit)|\bunits\b|price|number of|employees|headcount|\bdays\b"
)
_ASIDE = re.compile(r"\([^()]*\)|（[^（）]*）|,? net of .*")
_INTRODUCES = re.compile(r"(?i):\W*$|\b(?:table|follows|following|below)\b|^[^.]{0,100}$")


@dataclass(frozen=True, eq=False)
class Fact:
    """A cell of a table, or an amount in a sentence or a JSON field."""

    unit: int
    span: tuple[int, int]
    written: str
    amount: Amount
    """In the scale and unit that its header gives it."""
    label: tuple[str, ...]
    """The words that a claim must have to name it. The others below may be left out."""
    asides: frozenset[str] = frozenset()
    column: frozenset[str] = frozenset()
    section: frozenset[str] = frozenset()
    caption: frozenset[str] = frozenset()
    years: frozenset[str] = frozenset()
    cell: Cell | None = None
    place: tuple[int, int] = (-1, -1)
    """The first unit of its table, and its column."""
    may_be_bare: bool = False
    """The table's scale is perhaps not meant for it."""
    lacks_scale: bool = False
    """Its table notes none, though it could have one."""

    @cached_property
    def words(self) -> frozenset[str]:
        return self.asides.union(self.label, self.column, self.section, self.years)


class Ledger:
    """Reads only the rows and sentences that a claim has words of, so a long table costs little."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._facts: dict[int, list[Fact]] = {}
        self.has_tables = any(units.places for units in index.units)

    def about(self, text: str) -> list[Fact]:
        index, scores = self._index, Counter[int]()
        for key in index.keys(text)[:100]:
            scores.update(dict.fromkeys(index.containing(key), index.weight(key)))
        numbers = set(nlargest(_MOST_UNITS, scores, key=scores.__getitem__))
        # A small table is read whole, as a claim may call its rows by other words.
        grids = {
            id(place.grid): place.grid for n in sorted(numbers) if (place := self._units(n).places.get(n))
        }
        for grid in grids.values() or self._first_grids:
            numbers.update(grid.numbers if len(grid.rows) <= _SMALL_TABLE else grid.numbers[-1:])
        return [fact for number in sorted(numbers) for fact in self._in_unit(number)]

    def has(self, digits: str) -> bool:
        return any(digits in source.text for source in self._index.sources)

    def cite(self, fact: Fact) -> Citation:
        source = self._index.sources[self._index.owners[fact.unit]]
        return Citation.of(source, *fact.span, "attributed").model_copy(update={"cell": fact.cell})

    def frames(self, citation: Citation, cells: Sequence[Citation]) -> bool:
        """Whether a citation has only the rows or headers of these cells, which they stand for."""
        rows = [number for cell in cells if cell.cell for number in self._index.touching(cell)]
        needed = {other for number in rows for other in (number, *self._units(number).needs(number))}
        return needed.issuperset(self._index.touching(citation))

    @cached_property
    def _first_grids(self) -> list[Grid]:
        return [next(iter(units.places.values())).grid for units in self._index.units if units.places][:3]

    @cached_property
    def _prose(self) -> list[str]:
        index = self._index
        return [
            self._units(n).readable(n) for n in range(len(index.spans)) if n not in self._units(n).places
        ][:2000]

    @cached_property
    def mentioned(self) -> frozenset[str]:
        """The words of the sources, other than those of their tables."""
        titles = [source.heading for source in self._index.sources]
        return frozenset(word for text in (*self._prose, *titles) for word in naming_words(text))

    @cached_property
    def topics(self) -> frozenset[str]:
        """The words of sources that are only a table's title or lead-in, which a loader cut off."""
        index = self._index
        alone = [n for n, units in enumerate(index.units) if not units.places and len(units.spans) < 4]
        texts = [index.sentence(n) for at in alone for n in range(*index.firsts[at : at + 2])]
        return frozenset(word for text in texts if _INTRODUCES.search(text) for word in naming_words(text))

    @cached_property
    def scales(self) -> frozenset[float]:
        """The scales that the sources note anywhere. A table that gives none may be in one of them."""
        return frozenset(note.factor for text in self._prose if (note := scale_in(text)))

    def _units(self, number: int) -> Units:
        return self._index.units[self._index.owners[number]]

    def _in_unit(self, number: int) -> list[Fact]:
        if number not in self._facts:
            place = self._units(number).places.get(number)
            self._facts[number] = list(self._cells(number, place) if place else self._amounts(number))
        return self._facts[number]

    def _title(self, number: int) -> str:
        source = self._index.sources[self._index.owners[number]]
        return " ; ".join(filter(None, (source.title, source.section, source.header)))[:300]

    def _amounts(self, number: int) -> Iterator[Fact]:
        units = self._units(number)
        text = units.readable(number)
        if not (mentions := read_mentions(text)):
            return
        caption = frozenset(naming_words(" ; ".join([self._title(number), *units.context(number)])))
        note = scale_in(text)
        for amount, words, earlier, role, *_ in mentions:
            label = [word for word in words if not is_year(word) and not (role and word == CHANGE)]
            # "and $100 million in 2018" is about what the clause before it is about.
            if not any(weight(word) > 0.5 for word in label):
                label += [word for word in earlier if not is_year(word) and word != CHANGE]
            if note and amount.scale == 1 and amount.unit != "%":
                amount, label = amount._replace(scale=note.factor), [word for word in label if word != "cent"]
            if amount.digits:
                yield Fact(
                    number,
                    self._index.spans[number],
                    text[amount.start : amount.end],
                    amount,
                    tuple(dict.fromkeys(label)),
                    section=frozenset(word for word in earlier if not is_year(word) and word != CHANGE),
                    caption=caption,
                    years=frozenset(filter(is_year, words)),
                )

    def _cells(self, number: int, place: Place) -> Iterator[Fact]:
        units, (grid, row) = self._units(number), place
        if row.kind != "data" or self._index.spans[number][0] > row.span[0] + 8:
            return
        texts = [cell_text(units.text, span) for span in row.cells[:_MOST_CELLS]]
        amounts = [None, *map(figure_in, texts[1:])]
        names = row.names or [""] * len(texts)
        sections = [cell_text(units.text, grid.rows[at].cells[0]) for at in row.sections]
        keys = [
            text for text, amount in zip(texts[1:], amounts[1:], strict=True) if not amount and len(text) < 60
        ]
        headings = [units.readable(n) for n in units.headings(number)]
        above = [self._title(number), *headings, *map(units.readable, grid.caption), row.shared, names[0]]
        label = texts[0]
        if (
            sections
            and (label[:1].islower() or not label)
            and grid.rows[row.sections[-1]].span[1] + 2 >= row.span[0]
        ):
            label = f"{' '.join(sections)} {label}".strip() if not label or " " in sections[-1] else label
        core = naming_words(_ASIDE.sub(" ", label)) or naming_words(label) or ("total",)
        section = frozenset(naming_words(" ; ".join([*sections, *keys])))
        caption = frozenset(naming_words(" ; ".join(above)))
        notes = [
            *reversed(sections),
            row.shared,
            *map(units.readable, grid.notes),
            *headings,
            self._title(number),
        ]
        periods = [
            section,
            naming_words(row.shared),
            *(naming_words(units.readable(n)) for n in grid.caption[-1:]),
        ]
        is_noted = any(map(scale_in, notes))
        for at, (text, amount, name) in enumerate(zip(texts, amounts, names, strict=False)):
            if not amount:
                continue
            column = frozenset(naming_words(name))
            years = next(
                (own for words in (column, *periods) if (own := frozenset(filter(is_year, words)))), None
            )
            first = self._first_unit(units, place, at)
            amount, scale, may_be_bare = _in_scale(amount, label, name, notes, first)
            yield Fact(
                number,
                row.cells[at],
                text,
                amount,
                core,
                frozenset(
                    (*naming_words(label), *("percent",) * ("%" in (amount.unit, amount.unit or first)))
                ),
                column,
                section,
                caption,
                years or frozenset(),
                Cell(row=label, column=name, section=sections[-1] if sections else "", scale=scale),
                (grid.numbers[0], at),
                may_be_bare,
                amount.scale == 1 and amount.unit != "%" and not (is_noted or _PER_ITEM.search(label)),
            )

    def _first_unit(self, units: Units, place: Place, column: int) -> str:
        """A table often gives the "$" or the "%" only in the first row of a column."""
        rows = [
            row
            for row in place.grid.rows[:8]
            if row.kind == "data" and len(row.cells) == len(place.row.cells)
        ]
        first = figure_in(cell_text(units.text, rows[0].cells[column])) if rows else None
        return first.unit if first else ""


def _in_scale(
    amount: Amount, label: str, column: str, notes: Sequence[str], first: str
) -> tuple[Amount, str, bool]:
    """A cell's amount in its scale and unit, the scale as written, and whether that is in doubt."""
    own = scale_in(column) or scale_in(label)
    shared = next(filter(None, map(scale_in, notes)), None)
    is_rate = _RATE.search(column) or (not own and _RATE.search(re.sub(r"[\d.]+ ?%", "", label)))
    if not amount.unit and (
        is_rate or (not own and not shared and any(note.endswith("%") for note in notes))
    ):
        amount = amount._replace(unit="%")
    if amount.scale != 1 or amount.unit in ("%", "points", "times"):
        return amount, "", False
    unit = amount.unit or currency_in(f"{column} {label}")
    about = (
        " ".join([label, column, *notes[:1]]) if not scale_in(" ".join(notes[:1])) else f"{label} {column}"
    )
    scale: Scale | None = own or (None if _PER_ITEM.search(f"{label} {column}") else shared)
    excepted = {word for note in notes for words in _EXCEPT.findall(note) for word in naming_words(words)}
    is_open = bool(_OWN_UNIT.search(about)) or not excepted.isdisjoint(naming_words(about))
    may_be_bare = not own and (is_open or not (unit or (first and first != "%")))
    if not unit and not is_open:
        unit = currency_in(" ".join(note for note in notes if scale_in(note))) or first * (first != "%")
    return (
        amount._replace(scale=scale.factor if scale else 1, unit=unit),
        scale.written if scale else "",
        may_be_bare,
    )
