"""`fullcite eval`: scores the citations in any system's log."""

import hashlib
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TextIO

from typer import Argument, BadParameter, Exit, Option

from fullcite.cli import exits, options, terminal

if TYPE_CHECKING:
    from fullcite.evaluation import BadRow, Comparison, Report, RowScore

OnRow = Callable[[int, "RowScore | BadRow"], None]

_BAD_ROWS_SHOWN = 100
_SECONDS_BETWEEN_LINES = 10


def _option(panel: str, help: str, **more: Any) -> Any:
    return Option(help=help, rich_help_panel=panel, show_default=False, **more)


def _file(panel: str, help: str) -> Any:
    return _option(panel, help, metavar="FILE", readable=False)


def _limit(help: str) -> Any:
    return _option("Pass or fail", help, metavar="METRIC=VALUE")


def eval_(
    file: Annotated[
        Path,
        Argument(
            help="JSON or JSON Lines: FullCite's results, or CiteEval's, ALCE's or Ragas's rows. "
            "- for standard input.",
            readable=False,
            allow_dash=True,
        ),
    ],
    as_json: options.Json = False,
    html: options.Html = None,
    verifier: options.VerifierName = "auto",
    judge: Annotated[
        list[str] | None,
        _option("Scoring", "Also run alce, support, citeeval or citeeval-local. May be repeated."),
    ] = None,
    gold: Annotated[Path | None, _file("Scoring", "Gold labels, matched by id or question.")] = None,
    overlap: Annotated[
        Literal["rouge_l", "token_f1", "chrf", "characters"],
        _option("Scoring", "How snippet_f1 compares quotes. By default, rouge_l."),
    ] = "rouge_l",
    hit_at: Annotated[int, _option("Scoring", "The k of retrieval's hit@k. By default, 5.", min=1)] = 5,
    similarity: Annotated[
        bool, Option("--similarity", help="Embed claims and what they cite.", rich_help_panel="Scoring")
    ] = False,
    embedder: Annotated[str | None, _option("Scoring", "Another model for --similarity.")] = None,
    jointly: Annotated[
        bool,
        Option("--jointly", help="Cited sources may support a claim together.", rich_help_panel="Scoring"),
    ] = False,
    baseline: Annotated[Path | None, _file("Pass or fail", "An earlier run, compared pair by pair.")] = None,
    fail_under: Annotated[list[str] | None, _limit("Exit with 1 if the metric is lower.")] = None,
    fail_over: Annotated[list[str] | None, _limit("Exit with 1 if the metric is higher.")] = None,
    fail_if_worse: Annotated[
        list[str] | None,
        _option("Pass or fail", "Exit with 1 if it is clearly worse than in --baseline.", metavar="METRIC"),
    ] = None,
    sample: Annotated[int | None, _option("Running", "Score only this many rows.", min=1)] = None,
    seed: Annotated[int, _option("Running", "Draws the sample. By default, 0.")] = 0,
    concurrency: Annotated[
        int | None, _option("Running", "Rows judged at once. By default, 4 with --model.", min=1)
    ] = None,
    checkpoint: Annotated[
        Path | None, _file("Running", "Keep the judges' results here for later runs too.")
    ] = None,
    failed: Annotated[Path | None, _file("Files", "Write the failed claims, as .csv or .jsonl.")] = None,
    scores: Annotated[Path | None, _file("Files", "Write each row's scores, as JSON Lines.")] = None,
    encoding: Annotated[str | None, _option("Files", "If it is not UTF-8, UTF-16 or UTF-32.")] = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    server: options.ServerKind = None,
    api_key: options.ApiKey = None,
) -> None:
    """Score the citations in a log of answers, from FullCite or any other system.

    A run that is killed carries on when you give the same command again.
    Exits with 1 if a limit is missed, 2 on a usage error, 3 if a judge failed on more than 5% of the rows.
    """
    at_least, at_most = _limits(fail_under, "--fail-under"), _limits(fail_over, "--fail-over")
    no_worse = fail_if_worse or []
    if no_worse and not baseline:
        raise BadParameter("--fail-if-worse needs --baseline, the run to compare with.")
    has_model = bool(model or base_url or server)
    if not has_model and verifier.lower() == "llm":
        raise BadParameter("--verifier llm needs a judge. Name it with --model, and --base-url for a server.")
    if has_model and not judge and verifier == "auto":
        verifier = "llm"  # There is nothing else that the model can have been named for.
    _check_paths([file, baseline, gold], {"--html": html, "--failed": failed, "--scores": scores})

    from fullcite.evaluation import Scorer, compare, evaluate, violations
    from fullcite.evaluation.gates import MOST_UNSCORED, check_names

    scorer = Scorer(
        options.verifier_of(verifier),
        list(dict.fromkeys(judge or ())),
        options.model_of(model, base_url, server, api_key) if has_model else None,
        overlap=overlap,
        k=hit_at,
        similarity=embedder or similarity,
        jointly=jointly,
    )
    check_names(scorer.setup, [*at_least, *at_most, *no_worse])
    if similarity or embedder:
        options.quieten_models()
    saved = checkpoint or _own_checkpoint(file, scorer.setup.judges)
    if saved and not checkpoint and saved.exists():
        terminal.note("Carrying on from a run that did not finish.", style="dim")

    def run(log: Path, listeners: Sequence[OnRow] = (), **which: Any) -> Report:
        with _progress(log, listeners) as on_row:
            shared: dict[str, Any] = {"gold": gold, "concurrency": concurrency, "encoding": encoding}
            report = evaluate(log, scorer, checkpoint=saved, on_row=on_row, **shared, **which)
        _require_rows(report, log, is_paired="paired_with" in which)
        return report

    with ExitStack() as stack:
        report = run(file, _exporters(stack, failed, scores), sample=sample, seed=seed)
    before = None
    if baseline:
        before = run(baseline, paired_with=report) if sample else run(baseline)
    comparison = None if before is None else compare(before, report)
    missed = violations(report, at_least, at_most, no_worse, comparison)
    _show(report, comparison, missed, as_json)
    if before is not None:
        terminal.note(*(f"In the baseline: {w}" for w in before.warnings if w not in report.warnings))
    if html:
        terminal.write_page(html, report.to_html(comparison, title=file.name))

    runs = [report] if before is None else [report, before]
    if any(each.failures for each in runs):
        terminal.note("Give the same command again to retry only the rows that a judge failed on.")
    elif saved and not checkpoint:
        saved.unlink(missing_ok=True)
    if any(count > MOST_UNSCORED * len(each) for each in runs for count in each.failures.values()):
        raise Exit(exits.UNFINISHED)
    if missed:
        raise Exit(exits.FAILED)


def _limits(given: Sequence[str] | None, option: str) -> dict[str, float]:
    limits = {}
    for text in given or ():
        name, _, number = text.rpartition("=")
        try:
            value = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        except ValueError:
            value = math.nan
        if not name or not math.isfinite(value):
            raise BadParameter(f"{option} takes a metric and a number, such as coverage=0.9, not {text!r}.")
        limits[name.strip()] = value
    return limits


def _check_paths(inputs: Sequence[Path | None], outputs: dict[str, Path | None]) -> None:
    """Before any judge is paid. No output may replace an input, or another output."""
    from fullcite.types.errors import InputError

    for path in filter(None, inputs):
        if str(path) != "-" and (path.is_dir() or not path.exists()):
            raise InputError(f"There is no file {path}. Give a JSON or JSON Lines file.")
    taken = {path.resolve() for path in inputs if path}
    for option, output in outputs.items():
        if output is None:
            continue
        if output.resolve() in taken:
            raise InputError(f"{option} would write over {output}. Give it a file of its own.")
        if output.is_dir() or not output.parent.is_dir():
            raise InputError(f"Cannot write {output}. Give {option} a file in a folder that exists.")
        taken.add(output.resolve())


def _own_checkpoint(file: Path, judges: Sequence[str]) -> Path | None:
    """It is deleted when the run is done. None if there is nowhere to keep it."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "fullcite")
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        terminal.note(f"{folder} cannot be written, so this run cannot be resumed. Give --checkpoint FILE.")
        return None
    name = hashlib.sha256(ascii((file.resolve(), judges)).encode()).hexdigest()[:16]
    return folder / f"eval-{name}.sqlite"


def _exporters(stack: ExitStack, failed: Path | None, scores: Path | None) -> list[OnRow]:
    from fullcite.evaluation.export import FailedClaims, RowScores

    def create(path: Path, encoding: str = "utf-8") -> TextIO:
        return stack.enter_context(path.open("w", encoding=encoding, errors="replace", newline=""))

    exporters: list[OnRow] = [RowScores(create(scores)).write] if scores else []
    if failed and failed.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        exporters.append(FailedClaims(create(failed), as_csv=False).write)
    elif failed:
        # Without a byte order mark, Excel reads UTF-8 as the system's code page.
        exporters.append(FailedClaims(create(failed, "utf-8-sig")).write)
    return exporters


@contextmanager
def _progress(log: Path, listeners: Sequence[OnRow]) -> Iterator[OnRow]:
    """A live line on a terminal, and a line every ten seconds in a CI log. It also names the bad rows."""
    from rich.console import Console
    from rich.status import Status
    from rich.text import Text

    from fullcite.evaluation import BadRow

    console = Console(stderr=True)
    status = Status("Loading", console=console) if console.is_terminal else None
    began = shown = time.monotonic()
    done = bad = 0

    def on_row(line: int, result: RowScore | BadRow) -> None:
        nonlocal done, bad, shown
        done += 1
        if isinstance(result, BadRow):
            bad += 1
            if bad <= _BAD_ROWS_SHOWN:
                terminal.note(f"{log}, line {line}: {result.cause}")
        for listener in listeners:
            listener(line, result)
        now = time.monotonic()
        if now - shown > (0.1 if status else _SECONDS_BETWEEN_LINES):
            shown, words = (
                now,
                f"{log}: {done:,} rows, at line {line:,}, {done / (now - began):,.1f} a second",
            )
            status.update(Text(terminal.safe(words))) if status else terminal.note(words, style="dim")

    with status or ExitStack():
        yield on_row


def _require_rows(report: Report, log: Path, is_paired: bool) -> None:
    from fullcite.types.errors import InputError

    if not len(report):
        cause = "none of the sample's questions" if is_paired else "no row that can be scored"
        raise InputError(
            f"{log} has {cause}. Give JSON or JSON Lines, with an answer and sources in each row."
        )


def _show(report: Report, comparison: Comparison | None, missed: Sequence[str], as_json: bool) -> None:
    from fullcite.evaluation.tables import as_text

    if as_json:
        more = {"comparison": comparison.to_dict()} if comparison else {}
        terminal.show_json(report.to_dict() | more | {"violations": list(missed)})
    else:
        terminal.show(as_text(report, comparison))
    terminal.note(*report.warnings)
    terminal.note(*(f"Failed: {reason}" for reason in missed), style="red")
