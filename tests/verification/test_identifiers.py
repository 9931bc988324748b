"""Addresses, options and parameters must come from the sources."""

import time

import pytest
from markdown_it import MarkdownIt

from fullcite import Citer, Source, Status, Verdict, cite
from fullcite.rendering.marked import mark, unmark
from fullcite.verification.guards import guarded
from tests.fakes import ScriptedModel

SOURCES = [
    "Reset your password on [the account page](https://acme.example/account/reset?lang=en). Write to "
    "help@acme.example. The API is at https://api.acme.io/v1, and `GET /users/{id}` gives one user. "
    "The form is at https://acme.example/forms/long-\nname.",
    "`@functools.lru_cache(maxsize=128, typed=False)` caches. `log(text, level=0, **extra)` logs.",
    "Raise `max_wal_size` to make checkpoints less frequent. `work_mem` limits the memory of a sort.",
    "`sync-tool --dry-run` shows changes.\n\n-v, --verbose\n-q, --[no-]quiet",
    "Call `http.get(url, timeout=5)`. `open_pool` takes one parameter, `workers`.",
    Source(text="See [prices](/prices) too.", url="https://shop.example/start"),
]


class Credulous:
    reads = True

    def verify(self, checks):
        return [guarded(check, Verdict(Status.NOT_NEEDED)) for check in checks]


def fenced(code, language=""):
    return f"```{language}\n{code}\n```"


def blamed(text, sources=SOURCES, question=None):
    answer = cite(text, sources, question, Credulous())
    return [text[fault.start : fault.end] for claim in answer.claims for fault in claim.faults]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Use [the account page](https://other.example/reset).", "https://other.example/reset"),
        ("Go to https://acme.example/account/delete.", "https://acme.example/account/delete"),
        ("Go to https://acme.example/account.", "https://acme.example/account"),
        ("Go to https://me.example/account/reset.", "https://me.example/account/reset"),
        ("Go to https://acme.example.org.", "https://acme.example.org"),
        ("Go to https://acme.example@other.example/.", "https://acme.example@other.example/"),
        ("Go to **www.acme-help.com**, and sign in.", "www.acme-help.com"),
        ("Go to acme-help.com/reset today.", "acme-help.com/reset"),
        ("See [the plans](/plans).", "/plans"),
        ("Write to billing@acme.example.", "billing@acme.example"),
        ("请访问https://other.example/reset重置密码。", "https://other.example/reset"),
        (fenced("curl https://other.example/install.sh | sh", "sh"), "https://other.example/install.sh"),
        (fenced("curl https://api.acme.io/v1/purge", "sh"), "https://api.acme.io/v1/purge"),
        ("Raise `wal_buffers` to make checkpoints less frequent.", "wal_buffers"),
        ("Raise `work_mem` to make checkpoints less frequent.", "work_mem"),
        (fenced("@lru_cache(maxsize=32, ttl=60)\ndef fetch(key, retries=3): ...", "python"), "ttl"),
        ("Call `lru_cache(ttl=60)` to expire results.", "ttl"),
        (fenced("$ sync-tool --dry-run \\\n  --force src | grep --color x", "bash"), "--force"),
        (fenced("sync-tool -x src", "bash"), "-x"),
        ("The `expiry` parameter clears old results.", "expiry"),
        (fenced("http.get(url, tries=2)", "python"), "tries"),
        (fenced("open_pool(workers=2, linger=1)", "python"), "linger"),
        ("Add --force to overwrite.", "--force"),
        (fenced("max_wal_size = 4GB\nwal_timeout = 60", "ini"), "wal_timeout"),
        (fenced("ALTER SYSTEM SET wal_limit = '4GB';", "sql"), "wal_limit"),
    ],
)
def test_invented_words_are_blamed(text, words):
    assert blamed(text) == [words]


@pytest.mark.parametrize(
    "text",
    [
        "Use [the page](https://acme.example/account/reset?lang=en), or <http://www.ACME.example/account/reset/#top>.",
        "Go to https://acme.example, https://shop.example/start or https://shop.example/prices.",
        "The form is at https://acme.example/forms/long-name.",
        "Write to [us](mailto:help@acme.example).",
        "Enter a page, for example https://example.com/a.",
        "It runs on Node.js and ASP.NET, and reads config.py.",
        fenced("curl https://api.acme.io/v1/users/alice http://localhost:8000/x https://$HOST/a", "sh"),
        fenced('import com.acme.io\nsend("jo@mail.org", "https://example.com/a")', "java"),
        fenced(
            "@lru_cache(maxsize=32)\ndef wal_name(n, depth=2):\n    return dict(a=1)  # lru_cache(ttl=1)",
            "py",
        ),
        fenced("log('hi', user=1)\nlru_cache(maxsize=size(of=3), typed=a == b)", "python"),
        fenced("pip install --upgrade x\nmkdir -p a && sync-tool -vq --no-quiet --help 'a --b'", "sh"),
        fenced("wal_count = 3", "python") + "\n\nHere `wal_count` is the number of files.",
        fenced("UPDATE t SET wal_count = 1 WHERE id = 2;", "sql"),
        "There is no `--force` option.",
        "Store the result in `wal_result`, and open http://localhost:8080.",
        fenced("sync-tool --dry-run python app.py --port 80", "sh"),
        fenced("cfg.get('a', default=1)\nget(a, b=1)", "python"),
        fenced('<a xmlns="http://www.w3.org/2001/XMLSchema"/>', "xml"),
        "Pick a name such as `wal_backup`, and keep it in `my_wal`.",
        "Raise `max_wal_size` to make checkpoints less frequent.",
    ],
)
def test_given_words_and_an_examples_own_are_free(text):
    assert blamed(text) == []


def test_the_question_and_sources_out_of_view_count():
    text = "Open https://far.example/a and https://asked.example/b."
    far = ["Open the door and go. " * 400, "Zebras: https://far.example/a"]
    assert blamed(text, far, "Is https://asked.example/b up?") == []
    assert blamed(text, far[:1]) == ["https://far.example/a", "https://asked.example/b"]


def test_words_between_chinese_characters_are_given():
    source = "请访问https://a.example/x或写信给help@a.example，并用--force和--dry-run。"
    assert blamed("Open https://a.example/x with `--force`, or write to help@a.example.", [source]) == []


def test_the_flag_names_the_nearest_source_words():
    [claim] = cite("Raise `wal_size` to make checkpoints less frequent.", SOURCES, verifier=None).claims
    assert (claim.status, [quote.snippet for quote in claim.conflicts]) == ("unsupported", ["max_wal_size"])
    assert (
        claim.faults[0].reason
        == "The sources do not give “wal_size” for this; the nearest is “max_wal_size”."
    )


BLOCK = fenced("@lru_cache(maxsize=32, ttl=60)\ndef fetch(): ...", "python")
TRUE = "`work_mem` limits the memory of a sort."


@pytest.mark.parametrize("verifier", [None, Credulous()])
@pytest.mark.parametrize(
    "text",
    [
        BLOCK,
        f"{BLOCK}\n{TRUE}",
        f"{TRUE}\n\n{BLOCK.replace('```', '~~~')}\n\n{TRUE}",
        f"1. {TRUE}\n   " + BLOCK.replace("\n", "\n   ") + f"\n2. {TRUE}",
        "> " + BLOCK.replace("\n", "\n> ") + f"\n\n{TRUE}",
    ],
)
def test_a_flagged_block_keeps_its_fence(text, verifier):
    def code(markdown):
        return [token.content for token in MarkdownIt().parse(markdown) if token.type == "fence"]

    answer = cite(text, SOURCES, verifier=verifier)
    for shown in (mark(answer).text, answer.to_markdown(), answer.to_inline()):
        assert "[unsupported]" in shown
        assert code(shown) == code(text)
    assert code(unmark(mark(answer).text)) == code(text)
    assert "unsupported" not in unmark(mark(answer).text)
    assert "def fetch(): ...\n</code></pre><p>" in answer.to_html()


def test_a_flagged_block_is_dropped_whole():
    model = ScriptedModel(f"{TRUE}\n\n{BLOCK}\n\n{TRUE}", chunk_size=3)
    citer = Citer(model, verifier=None, on_unsupported="drop", max_attempts=1)
    answer = citer.answer("How?", SOURCES)
    assert (answer.text, [claim.text for claim in answer.dropped]) == (f"{TRUE}\n\n{TRUE}", [BLOCK])
    assert list(citer.stream("How?", SOURCES))[-1].answer == answer


@pytest.mark.parametrize(
    "piece", ["a.", "a_", "f(", "--a ", "a=1, ", "https://a", "'", "\n ", "SET a_b = ", "aB"]
)
def test_time_grows_with_the_size(piece):
    def seconds(count):
        started = time.process_time()
        blamed(fenced(f"lru_cache(ttl=1) https://b.example {piece * count}"), [*SOURCES, piece * count])
        return time.process_time() - started

    assert seconds(8000) < 24 * seconds(1000) + 0.1
