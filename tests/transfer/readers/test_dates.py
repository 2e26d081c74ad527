from datetime import UTC, date, datetime

import pytest

from tests.transfer.samples import backlog_of, items_of, refusal_of


def table(*dates):
    return "Title,Due\n" + "".join(f'Task,"{text}"\n' for text in dates)


def dues(*dates, **options):
    return [item.due for item in items_of(table(*dates), **options)]


@pytest.mark.parametrize(
    "text",
    [
        "2026-02-19",
        "2026/2/19",
        "20260219",
        "19/02/2026",
        "2/19/26",
        "19.02.2026",
        "19-Feb-26",
        "February 19, 2026",
        "Thu, 19th Feb 2026",
        "19/févr./26 12:00 AM",
        "19 de febrero de 2026",
        "19/фев/26",
        "19/二月/26",
        "19/2月/26",
        "2026年2月19日",
        "46072",
        "2026-02-19 00:00",
        "Jan 2, 2026 → Feb 19, 2026",
        "Jan 2, 2026 - Feb 19, 2026",
        "02/01/2026 - 19/02/2026",
        "2026-01-02 to 2026-02-19",
        "19 - Feb - 2026",
    ],
)
def test_spellings_of_one_day(text):
    assert dues(text) == [date(2026, 2, 19)]


@pytest.mark.parametrize(
    "text",
    [
        "2026-02-19T19:31:00Z",
        "2026-02-20T01:01:00+05:30",
        "2026-02-19 14:31:00.0 -0500",
        "19/Feb/26 7:31 PM",
        "2/19/2026 19:31",
        "February 19, 2026 8:31 PM (GMT+1)",
        "Thu Feb 19 2026 19:31:00 GMT+0000 (GMT+00:00)",
        "19/feb/26 7:31 p. m.",
        "2026/02/19 오후 7:31",
        "Feb 19, 2026 9:00 AM → 7:31 PM",
        "February 19, 2026 11:31 AM (PST)",
        "Thu Feb 19 20:31:00 CET 2026",
        "19:31 Feb 19 2026",
        "2026-02-19 - 19:31",
        "46072.81319",
    ],
)
def test_spellings_of_one_instant(text):
    assert dues(text) == [datetime(2026, 2, 19, 19, 31, tzinfo=UTC)]


def test_time_without_a_zone_is_local_across_a_clock_change():
    backlog = backlog_of(table("2026-03-28 09:00", "2026-03-30 09:00"), time_zone="Europe/Paris")
    assert [item.due.hour for item in backlog.items] == [8, 7]
    assert backlog.assumed_zone == "Europe/Paris"


def test_a_later_row_settles_day_and_month():
    assert dues("01/02/2026", "13/02/2026")[0] == date(2026, 2, 1)
    assert dues("01/02/2026", "02/13/2026")[0] == date(2026, 1, 2)


def test_unsettled_day_and_month_are_asked_for():
    refusal = refusal_of(table("03/03/2026", "01/02/2026"))
    assert refusal.fields == {"field": "dateOrder"}
    assert '"01/02/2026" in row 3' in refusal.message
    assert dues("01/02/2026", date_order="month-first") == [date(2026, 1, 2)]


def test_dates_that_disagree_are_both_named():
    message = refusal_of(table("13/02/2026", "02/14/2026")).message
    assert "13/02/2026 in row 2" in message
    assert "02/14/2026 in row 3" in message


@pytest.mark.parametrize(
    "text",
    [
        "2026-02-30",
        "31/31/2026",
        "March 2026",
        "0001-01-01",
        "2026-02-19 25:00",
        "7",
        "2026 Q1 week 3",
        "19/02/2026 or 20/02/2026",
        "2026-02-19 10:00 IST",
    ],
)
def test_what_is_no_date_is_kept_as_text(text):
    [item] = items_of(table(text))
    assert (item.due, item.details) == (None, {"Due date": text})
