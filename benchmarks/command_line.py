"""Times whole `fullcite` commands, start-up included, with no neural model.

    python -m benchmarks.command_line DATA_FOLDER SCRATCH_FOLDER

`ask` talks to a mock server, so the figures are FullCite's own share of the wait.
"""

import os
import random
import subprocess
import sys
from html import escape
from itertools import cycle, islice
from pathlib import Path

from benchmarks.common import print_table, read_rows
from tests.servers.mock_server import MockServer

PROGRAM = Path(sys.executable).with_name("fullcite")
HANDBOOK = Path(__file__).parents[1] / "examples" / "handbook"
QUESTION = "How many days of annual leave do staff get?"
ANSWER = (
    "Full-time staff get 25 days of paid annual leave per year. Up to 5 unused days can be carried over. "
    "Hotels are capped at 150 EUR per night. Salaries are paid on the 25th. The gym is free."
)
FORMS = {".md": "## {}\n\n{}\n\n", ".html": "<h2>{}</h2>\n<p>{}</p>\n"}


def write_folder(folder, documents, suffix, files, size):
    """Real paragraphs under headings, repeated until they fill `size` characters."""
    folder.mkdir(parents=True, exist_ok=True)
    quoted = escape if suffix == ".html" else str
    sections = cycle(FORMS[suffix].format(quoted(title), quoted(text)) for title, text in documents)
    for number in range(files):
        text = []
        while sum(map(len, text)) < size // files:
            text += islice(sections, 1 if files > 1 else 100)
        (folder / f"{number}{suffix}").write_text("".join(text), encoding="utf-8")
    return [HANDBOOK, folder]


def cost(*arguments, exits_with):
    """CPU seconds and peak megabytes, at best of three runs."""
    runs = []
    for _ in range(3):
        process = subprocess.Popen(
            [PROGRAM, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode == exits_with, arguments
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024))
    return "{:.2f} s, {} MB".format(*min(runs))


def main(data, scratch):
    rows = [
        row for name in ("clapnq", "xquad_en", "bioasq") for row in read_rows(data / "qa" / f"{name}.jsonl")
    ]
    documents = sorted({(doc.get("title") or "", doc["text"]) for row in rows for doc in row["documents"]})
    random.Random(0).shuffle(documents)
    inputs = {
        "The handbook: 6 files, 3 kB": [HANDBOOK],
        "10 MB of Markdown in one file": write_folder(scratch / "one", documents, ".md", 1, 10**7),
        "10 MB of Markdown in 1,000 files": write_folder(scratch / "many", documents, ".md", 1000, 10**7),
        "10 MB of HTML in 1,000 files": write_folder(scratch / "pages", documents, ".html", 1000, 10**7),
    }
    answer = scratch / "answer.txt"
    answer.write_text(ANSWER, encoding="utf-8")
    print("--help:", cost("--help", exits_with=0))
    with MockServer() as server:
        server.reply = ANSWER
        ask = ["ask", QUESTION, "--base-url", server.url, "--model", "m", "--verifier", "none"]
        check = ["check", answer, "--verifier", "none"]
        print_table(
            ["Sources", "ask", "check, 5 sentences"],
            (
                [name, cost(*ask, *paths, exits_with=0), cost(*check, *paths, exits_with=1)]
                for name, paths in inputs.items()
            ),
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
