"""Builds a self-contained page that can load nothing, and run no script or style but its own."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from fullcite.rendering.captions import printable

TEMPLATES = Path(__file__).with_name("templates")


def render_page(folder: Path, name: str, /, **values: object) -> str:
    """Fill `name.html`, which extends "base.html". `name.css` and any `name.js` go into the page."""
    template = _environment(folder).get_template(f"{name}.html")
    return printable(template.render(**values, **_assets(folder, name)))


@cache
def _environment(folder: Path) -> Environment:
    return Environment(
        loader=FileSystemLoader([folder, TEMPLATES]),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )


@cache
def _assets(folder: Path, name: str) -> dict[str, str]:
    style = "".join(path.read_text("utf-8") for path in (TEMPLATES / "base.css", folder / f"{name}.css"))
    script = path.read_text("utf-8") if (path := folder / f"{name}.js").exists() else ""
    policy = (
        f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return {"style": Markup(style), "script": Markup(script), "policy": Markup(policy)}


def _allowed(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
