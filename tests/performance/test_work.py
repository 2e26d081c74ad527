"""What Postgres does for each call on a board of 10,000 tasks, under the plans that it settles on."""

import json
import os
import subprocess
import sys

import psycopg
import pytest

from tests.gunicorn import ROOT

pytestmark = pytest.mark.timeout(900)

# The smallest crowd on that board is 200 tasks, so a call that reads one is over its allowance.
ROWS_FOR_A_CALL = 199
ROWS_FOR_A_PAGE = 2500
ROWS_FOR_SEARCH_OR_BULK = 7000
MORE_ROWS = {
    # These weigh some memories for each word, count up to a cap, or step over a part of the board.
    600: [
        "start_task, next",
        "start_task, in a project",
        "start_task, by label",
        "start_task, all assigned to others",
        "list_tasks, a common label",
        "list_sprints",
    ],
    2000: ["list_tasks, a project", "list_tasks, an assignee"],
    7000: ["get_board_state", "/board", "/board?label=legacy"],
    12_000: ["delete_column", "/projects"],
    15_000: ["search, no match"],  # The word index lists every text that has its common word.
    30_000: ["/board?label=bug", "get_insights, a year"],
}


@pytest.fixture(scope="module")
def survey(services, tmp_path_factory):
    result = tmp_path_factory.mktemp("survey") / "survey.json"
    own = {
        "DATABASE_URL": services.database_url.replace("@/dibs?", "@/survey?"),
        "DIBS_OUTBOUND_ALLOW": "127.0.0.1",
        "DIBS_RATE_LIMIT": "0",  # Or one call in a hundred would have its statements too.
    }
    assert own["DATABASE_URL"] != services.database_url
    with psycopg.connect(services.database_url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE survey")
        try:
            command = [sys.executable, "-m", "tests.performance.survey", result]
            subprocess.run(command, cwd=ROOT, env=os.environ | own, check=True)
        finally:
            connection.execute("DROP DATABASE survey WITH (FORCE)")
    return json.loads(result.read_text())


def test_every_operation_and_page_has_a_case_in_the_benchmark(survey):
    assert survey["missed"] == []


def test_the_seeded_board_is_as_the_rules_would_have_left_it(survey):
    seeded, recounted = survey["derived"]
    assert seeded == recounted > 0


def test_no_call_reads_more_of_a_large_board_than_it_needs(survey):
    named = {name: rows for rows, names in MORE_ROWS.items() for name in names}
    assert named.keys() <= survey["cases"].keys()

    def allowed(name, case):
        usual = ROWS_FOR_A_PAGE if case["door"] == "Page" else ROWS_FOR_A_CALL
        return named.get(name, usual if case["growth"] == "flat" else ROWS_FOR_SEARCH_OR_BULK)

    assert survey["cases"]["list_tasks, newest"]["rows"] >= 50  # So the meter hears the plans.
    assert {name: case["rows"] for name, case in survey["cases"].items() if case["rows"] > allowed(name, case)} == {}


@pytest.mark.parametrize(
    ("name", "round_trips", "statements"),
    [
        ("create_task", 2, 7),
        ("start_task, next door", 3, 10),
        ("start_task, in a project", 5, 13),
        ("get_my_work", 5, 10),
        ("report_progress", 1, 1),
        ("report_progress, with a note", 3, 9),  # One indexes the note for search.
        ("request_input", 5, 16),
        ("release_task", 3, 10),
        ("complete_task, next door", 3, 10),
        ("complete_task", 4, 14),  # After an earlier run, it looks for objections and for code that has not landed.
        ("list_tasks, newest", 2, 3),  # One begins its snapshot.
    ],
)
def test_the_loop_makes_few_round_trips(survey, name, round_trips, statements):
    case = survey["cases"][name]
    assert case["trips"] <= round_trips and case["statements"] <= statements, case


def test_nothing_makes_a_round_trip_for_each_task_that_it_shows(survey):
    assert {name: case["trips"] for name, case in survey["cases"].items() if case["trips"] > 30} == {}
