"""What the page shows of an answer: its markers, their cards, and the sources that they lead to."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from fullcite.rendering.captions import doubt_sign, faults_of, formulas_of, labels_of, name_of, place_of
from fullcite.rendering.html.direction import direction
from fullcite.rendering.html.excerpts import Passage, Sentence, in_its_sentence, passages
from fullcite.rendering.links import link_to
from fullcite.rendering.marked import Numbering
from fullcite.text.fields import find_values
from fullcite.types.answer import Citation, CitedAnswer, Claim, Status
from fullcite.types.source import Source

if TYPE_CHECKING:
    from fullcite.rendering.pdf.file import Pdf
    from fullcite.rendering.pdf.pictures import Picture

_CONTEXT_IN_ALL = 400_000
"""Characters of source text around all the quotes of a page, which keeps the page small."""
_LEAST_CONTEXT, _MOST_CONTEXT = 150, 20_000
_PICTURES_IN_ALL = 8_000_000
"""Bytes of pictures from PDFs, after which no more are drawn."""
_KINDS = ("supported", "partial", "unverified", "unsupported", "contradicted", "conflict")


@dataclass
class Document:
    """A source that a claim quotes."""

    source: Source
    index: int
    number: int | None
    """Its marker. None if it only speaks against claims."""
    citations: list[Citation] = field(default_factory=list)
    conflicts: list[Citation] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    lacks_pictures: bool = False

    def __post_init__(self) -> None:
        self.name, self.place = name_of(self.source), place_of(self.source)
        self.is_data = bool(find_values(self.source.text))
        """Then only its quotes are shown: the fields beside them may be private."""

    @property
    def link(self) -> str | None:
        on_a_page = (citation for citation in (*self.citations, *self.conflicts) if citation.highlights)
        return link_to(self.source, next(on_a_page, None), files=True)

    @property
    def labelled(self) -> list[tuple[str, str]]:
        """Each quoted cell or field with its labels, which the text that is shown may lack."""
        quotes = sorted((*self.citations, *self.conflicts), key=lambda citation: citation.start)
        return list(dict.fromkeys((c.snippet, labels) for c in quotes if (labels := labels_of(c))))


class Quote(NamedTuple):
    document: Document
    citation: Citation
    sentence: Sentence
    link: str | None
    labels: str


class Marker(NamedTuple):
    """A number or a flag after a claim, and the quotes on its card."""

    name: str
    """Unique on the page."""
    kind: str
    """The claim's status, or "conflict"."""
    number: int | None
    claim: Claim
    quotes: list[Quote]
    version: str | None = None

    @property
    def sign(self) -> str:
        return doubt_sign(self.claim) if self.number else ""

    @property
    def faults(self) -> list[tuple[str, str]]:
        return [] if self.kind == "conflict" else faults_of(self.claim)

    @property
    def formulas(self) -> list[str]:
        return [] if self.kind == "conflict" else formulas_of(self.claim)


class View:
    def __init__(self, answer: CitedAnswer, whole_sources: bool, pdfs: Mapping[str, Pdf]) -> None:
        self._sources = {source.id: source for source in answer.sources}
        self._documents: dict[str, Document] = {}
        self._quotes: dict[Citation, Quote] = {}
        self._version = Numbering().version
        for claim in answer.claims:
            for citation in claim.citations:
                self._document(citation, cited=True).citations.append(citation)
        for claim in answer.claims:
            for citation in claim.conflicts:
                self._document(citation, cited=False).conflicts.append(citation)

        self.documents = list(self._documents.values())
        self.markers = [self._markers(claim, index) for index, claim in enumerate(answer.claims)]
        """Of each claim."""
        share = _CONTEXT_IN_ALL // (2 * len(self._quotes) or 1)
        for document in self.documents:
            text = document.source.text
            context = len(text) if whole_sources else min(max(share, _LEAST_CONTEXT), _MOST_CONTEXT)
            context = 0 if document.is_data and not whole_sources else context
            document.passages = list(passages(text, document.citations, document.conflicts, context))
        if pdfs:
            self._draw(pdfs)

        counts = Counter(claim.status.value for claim in answer.claims)
        counts["conflict"] = sum(claim.disputed for claim in answer.claims)
        self.tally = {kind: counts[kind] for kind in _KINDS if counts[kind]}
        reasons = {omission.doc_id: omission.reason for omission in answer.omitted}
        self.uncited = [
            (name_of(source), place_of(source), reasons.get(source.id))
            for source in answer.sources
            if source.id not in self._documents and not answer.refusal
        ]

    def _draw(self, pdfs: Mapping[str, Pdf]) -> None:
        from fullcite.rendering.pdf.pictures import pictures

        room = _PICTURES_IN_ALL
        for document in (document for document in self.documents if document.source.id in pdfs):
            for picture in pictures(pdfs[document.source.id], document.citations, document.conflicts):
                if (room := room - len(picture.address)) < 0:
                    for later in self.documents[document.index - 1 :]:
                        later.lacks_pictures = later.source.id in pdfs
                    return
                document.pictures.append(picture)

    def _document(self, citation: Citation, cited: bool) -> Document:
        if citation.doc_id not in self._documents:
            index = len(self._documents) + 1
            source = self._sources[citation.doc_id]
            self._documents[source.id] = Document(source, index, index if cited else None)
        # A stored answer has only the quoted fields, which are no longer JSON.
        self._documents[citation.doc_id].is_data |= bool(citation.path)
        return self._documents[citation.doc_id]

    def _quote(self, citation: Citation) -> Quote:
        if citation not in self._quotes:
            document = self._documents[citation.doc_id]
            alone = Sentence("", citation.snippet, "", direction(citation.snippet))
            sentence = alone if document.is_data else in_its_sentence(document.source.text, citation)
            link = link_to(document.source, citation, files=True)
            self._quotes[citation] = Quote(document, citation, sentence, link, labels_of(citation))
        return self._quotes[citation]

    def _markers(self, claim: Claim, index: int) -> list[Marker]:
        by_number: dict[int, list[Quote]] = {}
        for quote in map(self._quote, claim.citations):
            by_number.setdefault(quote.document.index, []).append(quote)
        kind = claim.status.value
        markers = [
            Marker(f"{index}-{number}", kind, number, claim, quotes, self._version(quotes[0].document.source))
            for number, quotes in sorted(by_number.items())
        ]
        against = [self._quote(citation) for citation in claim.conflicts]
        if claim.status.failed or not (markers or claim.status == Status.NOT_NEEDED):
            markers.append(Marker(f"{index}-flag", kind, None, claim, against))
        elif against:
            markers.append(Marker(f"{index}-flag", "conflict", None, claim, against))
        return markers
