"""Imports flow one way between the stages, and the core starts light."""

import ast
import subprocess
import sys
from pathlib import Path

import fullcite

PACKAGE = Path(fullcite.__file__).parent
ORDER = [
    "types",
    "text",
    "hub",
    "selection",
    "generation",
    "parsing",
    "grounding",
    "verification",
    "rendering",
]
ORDER += ["drivers", "pipeline", "citer", "evaluation", "__init__", "cli"]


def test_no_stage_imports_a_later_one():
    forward = set()
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("fullcite."):
                other = node.module.split(".")[1]
                if ORDER.index(other) > ORDER.index(own):
                    forward.add((path.name, other))
    # `CitedAnswer.to_markdown()` and its like.
    assert forward == {("answer.py", "rendering")}


def test_importing_loads_nothing_heavy():
    script = "import sys, fullcite; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"torch", "transformers", "outlines", "nltk", "openai", "langchain_core", "llama_index"} & set(
        loaded
    )
