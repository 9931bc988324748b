"""Reads a Word document with its changes accepted, by way of HTML."""

import io
import re
from pathlib import Path
from zipfile import ZipFile

from fullcite.cli.formats.document import Document
from fullcite.cli.formats.html import read_markup
from fullcite.cli.formats.office import office_file

_STYLES = "\n".join(
    [
        "p[style-name='Title'] => h1:fresh",
        "p[style-name^='toc '] => !",
        # The first rule that fits is used, and a numbered heading is also an item of a list.
        *(f"p[style-name='heading {level}'] => h{level}:fresh" for level in range(1, 7)),
        "br[type='page'] => br",
        "br[type='column'] => br",
        # Mammoth starts again at 1 after any break in a list, which would misnumber a contract's clauses.
        *(f"p:ordered-list({level}) => ul > li:fresh" for level in range(1, 10)),
    ]
)
# Mammoth reads past these, and knows only the plain kind of striking out.
_UNSEEN = re.compile(rb"<w:(?:vanish|dstrike)(?: w:val=\"(?:1|true|on)\")? ?/>")
_INDENTED_ROW = re.compile(rb'<w:gridBefore w:val="([1-9]\d?)" ?/>(?:(?!</?w:trPr).)*+</w:trPr>', re.S)
_EMPTY_CELL = rb'\g<0><w:tc><w:tcPr><w:gridSpan w:val="\1"/></w:tcPr><w:p/></w:tc>'
_NOTES = re.compile(r'<ol>(?=<li id="(?:foot|end)note-)')
_WAY_BACK = re.compile(r'<a href="#(?:foot|end)note-ref-[^"]*">↑</a>')


def read_word(path: Path) -> Document:
    with office_file(path) as members:
        import mammoth

        with ZipFile(mended := io.BytesIO(), "w") as archive:
            for name, xml in members.items():
                archive.writestr(name, _INDENTED_ROW.sub(_EMPTY_CELL, _UNSEEN.sub(b"<w:strike/>", xml)))
        markup = mammoth.convert_to_html(
            mended,
            style_map=_STYLES,
            include_embedded_style_map=False,
            convert_image=lambda image: [],
        ).value
    # Without a heading of their own, the notes would count as part of the last section.
    return read_markup(_NOTES.sub("<h1>Notes</h1><ol>", _WAY_BACK.sub("", markup)))
