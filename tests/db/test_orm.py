import pytest

from app.accounts.people import load_person
from app.db.orm import db, orm_session
from app.db.tables.workspaces import Person
from tests.accounts.visiting import site


def test_a_session_commits_with_no_request_as_in_a_worker_or_a_command(owner):
    with orm_session() as session:
        person = session.get_one(Person, owner.person_id)
        person.name = "Renamed"
    assert (person.name, load_person(owner.person_id).name) == ("Renamed", "Renamed")


def test_a_session_that_fails_stores_nothing(owner):
    with pytest.raises(ZeroDivisionError), orm_session() as session:
        session.get_one(Person, owner.person_id).name = "Renamed"
        session.flush()
        raise ZeroDivisionError
    assert load_person(owner.person_id).name != "Renamed"


def test_a_page_uses_the_sites_session_and_keeps_neither_a_connection_nor_stale_rows(owner):
    with site().test_request_context():
        first = load_person(owner.person_id)
        with orm_session() as session:
            assert session is db.session()
            session.get_one(Person, owner.person_id).name = "Renamed"
        assert db.engine.pool.checkedout() == 0
        assert first.name != load_person(owner.person_id).name == "Renamed"
