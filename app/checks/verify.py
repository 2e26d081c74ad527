"""Running a task's checks against its receipt and the web."""

import unicodedata
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from app.change import change
from app.checks.web_page import UnknownCharset, source_of, visible_text
from app.claims.rules.receipts import conclude
from app.core.actors import Caller
from app.core.outbound import client as outbound
from app.core.outbound.addresses import Unreachable
from app.core.replies import clip
from app.db.outbox import Job, handles
from app.db.sql import database
from app.db.tables.base import Json
from app.db.tables.runs import Run
from app.tasks.rules.loading import load_task

SECONDS = 20
MAX_BYTES = 2 * 1024 * 1024
REDIRECTS = 5
AT_ONCE = 5

_PENDING = """SELECT r.* FROM runs r JOIN tasks t ON (t.workspace_id, t.number) = (r.workspace_id, r.task)
              WHERE r.id = %(id)s AND t.fencing = r.fencing AND t.verify_by IS NOT NULL"""
_TYPOGRAPHY = str.maketrans("‘’“”‐‑–—−", "''\"\"-----", "\u00ad\u200b\ufeff")


class _CheckFailed(Exception):
    """Its text says why."""


@handles("checks", retry_seconds=(5, 30, 120))
def run_checks(job: Job) -> None:
    with database() as sql:
        run = sql.one(Run, _PENDING, id=job.payload["run"])
    if run is None:
        return
    with ThreadPoolExecutor(AT_ONCE) as pool:
        results = list(pool.map(partial(judge, run.receipt or {}), run.checks or []))
    with change(Caller(job.workspace_id)) as c:
        if run := c.one(Run, _PENDING, id=run.id):
            conclude(c, load_task(c, run.task), run, results)


def judge(receipt: Json, check: Json) -> Json:
    """The check, with `passed` and `detail`."""
    try:
        match check["type"]:
            case "http":
                detail = _http(check)
            case "citation":
                detail = _citation(check)
            case _:
                detail = _wording(check, receipt)
    except (_CheckFailed, Unreachable) as failure:
        return check | {"passed": False, "detail": str(failure)}
    except UnknownCharset:
        return check | {"passed": False, "detail": "It names a character set that cannot be read."}
    return check | {"passed": True, "detail": detail}


def _http(check: Json) -> str:
    response = _get(check["url"], check.get("status"))
    if not (phrases := _listed(check.get("contains"))):
        return f"It answered {response.status}."
    source = source_of(response)
    visible = " ".join(visible_text(response, source).split())
    if missing := [phrase for phrase in phrases if phrase not in source and phrase not in visible]:
        raise _CheckFailed(f"{_part_read(response)} does not contain {_quoted(missing)}.")
    return f"It answered {response.status} and contains {_quoted(phrases)}."


def _citation(check: Json) -> str:
    response = _get(check["url"], None)
    if response.body.startswith(b"%PDF"):
        raise _CheckFailed("It is a PDF, and only web pages and text can be read.")
    quote = _plain(check["quote"])
    if not quote or quote not in _plain(visible_text(response, source_of(response))):
        raise _CheckFailed(f"{_part_read(response)} does not say {_quoted([check['quote']])}.")
    return f"The page says {_quoted([check['quote']])}."


def _wording(check: Json, receipt: Json) -> str:
    wording = "\n".join(map(_plain, _receipt_texts(receipt)))  # No phrase matches across two entries.

    def says(phrase: str) -> bool:
        return _plain(phrase) in wording

    def sentence(lacks: list[str], has: list[str]) -> str:
        parts = [f"{verb} {_quoted(phrases)}" for verb, phrases in (("says", has), ("does not say", lacks)) if phrases]
        return f"The receipt {' and '.join(parts)}."

    wanted, unwanted = _listed(check.get("contains")), _listed(check.get("absent"))
    missing, present = [each for each in wanted if not says(each)], [each for each in unwanted if says(each)]
    if missing or present:
        raise _CheckFailed(sentence(missing, present))
    return sentence(unwanted, wanted)


def _receipt_texts(receipt: Json) -> Iterator[str]:
    for name in ("outcome", "claims", "notDone", "unknowns", "nextStep"):
        yield from _listed(receipt.get(name))
    yield from (artifact["uri"] for artifact in receipt.get("artifacts") or ())


def _get(url: str, status: int | None) -> outbound.Response:
    expects_redirect = status is not None and 300 <= status < 400
    response = outbound.request(
        "GET", url, seconds=SECONDS, max_bytes=MAX_BYTES, redirects=0 if expects_redirect else REDIRECTS
    )
    if not (response.status == status if status else response.ok):
        raise _CheckFailed(f"It answered {response.status}, not {status or 'a success'}.")
    return response


def _plain(text: str) -> str:
    """Letter case, line breaks and the shape of quotes and dashes do not change what a text says."""
    # In pieces, since normalising a long run of accents takes quadratic time.
    pieces = (unicodedata.normalize("NFKD", text[start : start + 200]) for start in range(0, len(text), 200))
    return " ".join("".join(pieces).translate(_TYPOGRAPHY).casefold().split())


def _part_read(response: outbound.Response) -> str:
    return f"The first {MAX_BYTES // 2**20} MB of the page" if response.cut else "The page"


def _listed(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def _quoted(phrases: list[str]) -> str:
    return clip(", ".join(f"“{clip(phrase, 200)}”" for phrase in phrases), 600)
