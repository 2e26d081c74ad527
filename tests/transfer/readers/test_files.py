"""Files as people save them, and files that are wrong."""

import csv
import io
import random
from contextlib import suppress
from dataclasses import replace

import pytest

from app.refusals import Refusal
from app.transfer import backlog as backlog_module
from app.transfer.readers import archive, recognise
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
        (zipped({"xl/workbook.xml": ""}), "spreadsheet workbook"),
        (samples.NOTION[:-30], "zip is damaged"),
        ("Title\nCafé\n".encode("cp1252"), "not UTF-8 text: 1 byte cannot be read, from line 2"),
        (samples.LINEAR.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_wrong_file_is_refused_with_its_cause(sample, cause):
    assert cause in refusal_of(sample).message


def test_the_encoding_and_the_title_column_can_be_named():
    [item] = items_of("Wish,Email\nCafé,x\n".encode("cp1252"), encoding="windows-1252", title_column="wish")
    assert item.title == "Café"


def test_a_few_unreadable_bytes_are_marked_where_a_second_import_can_mend_them():
    backlog = backlog_of(samples.LINEAR.replace("flyers", "dépliants").encode("cp1252"))
    assert backlog.items[2].title == "Print d\ufffdpliants"
    assert "--encoding" in backlog.warnings[0]


def test_limits_are_named(monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNZIPPED_BYTES", 2 * 1024 * 1024)
    bomb = zipped({"Export-Part-1.zip": zipped({"tasks.csv": "Title\n" + "x" * 3_000_000})})
    assert "unpacks to more than 2 MB" in refusal_of(bomb).message
    monkeypatch.setattr(backlog_module, "MAX_TASKS", 2)
    assert "more than 100,000 tasks" in refusal_of(samples.PLAIN).message
    monkeypatch.setattr(recognise, "MAX_FILE_BYTES", 10)
    assert "larger than 100 MB" in refusal_of(samples.PLAIN).message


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
