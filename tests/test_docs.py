"""Every `python` block in the docs runs, in order, in one namespace a page."""

import ast
import asyncio
import inspect
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("shared/*.md"), *ROOT.glob("packages/*/*.md")]
)


def blocks(page):
    return [token for token in MarkdownIt().parse(page.read_text(encoding="utf-8")) if token.type == "fence"]


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.model
@pytest.mark.parametrize("page", [p for p in PAGES if any(b.info == "python" for b in blocks(p))], ids=name)
def test_examples_run(page, monkeypatch, capsys):
    """A block marked `text output` holds what the example before it prints."""
    monkeypatch.chdir(ROOT)
    namespace = {"__name__": "example"}
    printed = ""
    for block in blocks(page):
        if block.info == "python":
            code = compile(
                block.content, f"{name(page)}:{block.map[0]}", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
            )
            if inspect.iscoroutine(running := eval(code, namespace)):
                asyncio.run(running)
            printed = capsys.readouterr().out
        elif block.info == "text output":
            assert printed.strip() == block.content.strip()


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    tokens = [
        child
        for token in MarkdownIt().parse(page.read_text(encoding="utf-8"))
        for child in token.children or ()
    ]
    targets = [token.attrs["href"].split("#")[0] for token in tokens if token.type == "link_open"]
    assert [target for target in targets if ":" not in target and not (page.parent / target).exists()] == []
