"""Files as people save them, and files that are wrong."""

import csv
import io
import random
from contextlib import suppress
from dataclasses import replace

import pytest

from app.core.refusals import Refusal
from app.transfer import backlog as backlog_module
from app.transfer.readers import archive
from tests.transfer import samples
from tests.transfer.samples import as_bytes, backlog_of, items_of, refusal_of, zipped


def saved(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


RESAVINGS = {
    "semicolons": lambda rows: saved(rows, delimiter=";"),
    "tabs": lambda rows: saved(rows, delimiter="\t"),
    "separator line": lambda rows: "sep=;\n" + saved(rows, delimiter=";"),
    "byte order mark": lambda rows: "\ufeff" + saved(rows, quoting=csv.QUOTE_ALL),
    "old line ends": lambda rows: saved(rows).replace("\r\n", "\r"),
    "capitals": lambda rows: saved([[f"{name.upper()} " for name in rows[0]], *rows[1:]]),
    "empty rows": lambda rows: saved([rows[0], [], rows[1], [""] * len(rows[0]), ["  "], *rows[2:]]),
    "title above": lambda rows: saved([["Tasks"], ["Exported", "2026-01-01"], [], *rows]),
    "units": lambda rows: saved([rows[0], ["", "", "-"], *rows[1:]]),
    "totals": lambda rows: saved([*rows, ["Total", "", "12"]]),
    "short rows": lambda rows: "\n".join(saved([row]).rstrip(",\r\n") for row in rows) + "\n",
    "joined exports": lambda rows: saved([*rows[:2], rows[0], *rows[2:]]),
    "Excel's Unicode text": lambda rows: saved(rows, delimiter="\t").encode("utf-16"),
    "padded title above": lambda rows: saved([["Tasks", *[""] * len(rows[0][1:])], *rows], delimiter=";"),
    "zipped with a number": lambda rows: zipped({"Export 10400.csv": saved(rows, delimiter=";")}),
    "joined with their marks": lambda rows: f"\ufeff{saved(rows[:2])}\ufeff{saved([rows[0], *rows[2:]])}",
    "numbered repeats": lambda rows: saved(
        [[f"{name}.1" if name in rows[0][:at] else name for at, name in enumerate(rows[0])], *rows[1:]]
    ),
    "zipped": lambda rows: zipped({"tasks.csv": saved(rows)}),
}


@pytest.mark.parametrize("how", RESAVINGS)
def test_a_resaved_table_reads_the_same(how):
    def facts(sample):
        return [replace(item, where="", details=sorted(item.details.values())) for item in items_of(sample)]

    for sample in (samples.LINEAR, samples.JIRA, samples.PLAIN):
        assert facts(RESAVINGS[how](list(csv.reader(io.StringIO(sample))))) == facts(sample)


def test_a_single_column_may_hold_commas():
    assert [item.title for item in items_of("Title\nPlan, then act\nRest\n")] == ["Plan, then act", "Rest"]


def test_text_is_made_storable():
    [item] = items_of([{"number": 1, "state": "OPEN", "title": "\x1b[31mCafe\u0301\x00\ud800\n now", "body": "a\r\nb"}])
    assert (item.title, item.description) == ("Café now", "a\nb")


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        ("", "is empty"),
        ("Title,Status\n", "no tasks"),
        ("[]", "no tasks"),
        ('Title,Notes\nA,fine\nB,"open\nC,lost\n', "Row 3 is damaged: a quotation mark is never closed"),
        ("Title,Status\nPlan, then act,Done\n", "more cells in row 2"),
        (samples.JIRA[:-40], "cut off in row 4"),
        ("Name,Email\nOwner,owner@example.com\n", 'no title column. Its header has: "Name", "Email"'),
        ('{"cards": [\n{"name": }', "line 2, column 10"),
        ('{"cards": [', "ends too soon"),
        ("[" * 100_000, "nested too deeply"),
        ('{"name": "package"}', "not an export that Dibs knows"),
        ("<!doctype html><title>Sign in</title>", "HTML or XML"),
        (b"%PDF-1.7", "a PDF"),
        (zipped({"xl/workbook.xml": ""}), "damaged workbook"),
        (samples.NOTION[:-30], "zip is damaged"),
        ("Title\nCafé\n".encode("cp1252"), "not UTF-8 text: line 2 cannot be read"),
        (samples.LINEAR.replace("flyers", "dépliants").encode("cp1252"), "not UTF-8 text: line 4"),
        (samples.LINEAR.encode("utf-16-le"), "not UTF-8"),
        ("What,Kind,Stand\nPlan,Task,Done\nRest,Bug,Open\n", 'no title column. Its header has: "What"'),
        ("Tasks\nWhat;When\nPlan;Today\n", 'no title column. Its header has: "What", "When"'),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_wrong_file_is_refused_with_its_cause(sample, cause):
    assert cause in refusal_of(sample).message


def test_the_encoding_and_the_title_column_can_be_named():
    [item] = items_of("Wish,Email\nCafé,x\n".encode("cp1252"), encoding="windows-1252", title_column="wish")
    assert item.title == "Café"


def test_json_that_powershell_saved_is_read():
    assert items_of(as_bytes(samples.GITHUB).decode().encode("utf-16")) == items_of(samples.GITHUB)


@pytest.mark.parametrize(
    "sample",
    [
        "Title,Kind,Progress\nPlan,Bug,Open\nNotes,Task,Done\n",
        'Title,Notes\nPlan,"A table:\n| Task | Status | Owner | Due |\n"\nNotes,\n',
        "Task name,Status,Summary\nPlan,Done,A digest\nNotes,Done,Another\n",
        "Name,Status,Summary\nPlan,Done,A digest\nNotes,Done,Another\n",
        "Summary,Status,Name\nPlan,Done,Owner\nNotes,Done,Member\n",
        "Task,Name,Status\n1,Plan,Done\n2,Notes,Done\n",
        f"Name,Status,Tasks\nPlan,Done,One (One%20{'a' * 32}.md)\nNotes,Done,\n",
        "Summary,Issue key,Custom field (Title)\nPlan,WEB-1,Dr\nNotes,WEB-2,Prof\n",
        "Summary,Issue key,Status,Created\nPlan,WEB-1,,\nNotes,WEB-2,,\nGenerated by Jira at noon\n",
        "ID,Title,Room\n1.2E+15,Plan,\n1.2E+15,Notes,\n",
    ],
)
def test_values_and_other_columns_do_not_pass_for_the_header_or_the_titles(sample):
    assert [item.title for item in items_of(sample)] == ["Plan", "Notes"]


def test_rows_that_share_an_id_and_a_title_but_differ_are_both_kept():
    assert len(items_of("ID,Title,Room\n1,Paint,Hall\n1,Paint,Attic\n1,Paint,Hall\n")) == 2


def test_a_custom_field_does_not_replace_a_translated_column():
    [item] = items_of("Résumé,Clé de ticket,État,Champs personnalisés (Status)\nPlan,WEB-1,Terminé,Vert\n")
    assert item.status == "Terminé"


@pytest.mark.parametrize("empty", ["-", "N/A", "null", "FALSE"])
def test_a_placeholder_finishes_and_archives_nothing(empty):
    for sample in ("ID,Team,Title,Completed,Canceled,Archived\nE-1,Core,Plan,?,?,?\n", "Title,Archived\nPlan,?\n"):
        [item] = items_of(sample.replace("?", empty))
        assert (item.stage, item.archived) == ("open", False)


def test_only_a_hundred_per_cent_is_done():
    backlog = backlog_of("Task,% Complete\nPlan,100%\nPaint,50%\n")
    assert ([item.stage for item in backlog.items], backlog.warnings) == (["done", "open"], [])


def test_unresolved_in_another_language_is_not_a_resolution():
    assert items_of("Resumo,Chave da item,Status,Resolução\nPlan,WEB-1,Aberto,Não resolvido\n")[0].stage == "open"


def test_a_linear_due_date_that_lost_its_zone_is_the_same_day():
    resaved = samples.LINEAR.replace("Mon Mar 09 2026 21:00:00 GMT+0000 (GMT+00:00)", "2026-03-09 21:00")
    assert items_of(resaved)[0].due == items_of(samples.LINEAR)[0].due


def test_limits_are_named(monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNZIPPED_BYTES", 2 * 1024 * 1024)
    bomb = zipped({"Export-Part-1.zip": zipped({"tasks.csv": "Title\n" + "x" * 3_000_000})})
    assert "unpacks to more than 2 MB" in refusal_of(bomb).message
    monkeypatch.setattr(backlog_module, "MAX_TASKS", 2)
    assert "more than 100,000 tasks" in refusal_of(samples.PLAIN).message


PIECES = [
    *(bytes([byte]) for byte in b'",;\n\x00\xff{}[]:0/-'),
    b"null",
    b"1e999",
    b"9" * 30,
    b"\\ud800",
    "²٣".encode(),
]
VALUES = [
    None,
    True,
    -1,
    10**400,
    1e308,
    float("nan"),
    "",
    " ",
    "²",
    "9999-12-31T23:59:59-23:00",
    [],
    [None],
    [[]],
    {},
]


def with_changed_bytes(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data))
        data[at : at + chance.choice([0, 1, 1, 8])] = chance.choice(PIECES)
    return bytes(data[: chance.choice([None, None, None, at + 1])])


def with_changed_values(value, chance):
    if chance.random() < 0.06:
        return chance.choice(VALUES)
    if isinstance(value, dict):
        return {name: with_changed_values(each, chance) for name, each in value.items()}
    return [with_changed_values(each, chance) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(len(samples.EVERY_SAMPLE)))
def test_a_mangled_file_is_read_or_refused(seed):
    sample, chance = samples.EVERY_SAMPLE[seed], random.Random(seed)
    for _ in range(150):
        mangled = with_changed_bytes(as_bytes(sample), chance)
        if isinstance(sample, dict | list) and chance.random() < 0.7:
            mangled = with_changed_values(sample, chance)
        with suppress(Refusal):
            items = items_of(mangled)
            assert len({item.ref for item in items}) == len(items)
            assert all(item.title and b"\x00" not in (item.title + item.description).encode() for item in items)
