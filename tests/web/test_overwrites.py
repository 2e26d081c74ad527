import pytest
from flask import Flask

from app.refusals import Refusal
from app.web.overwrites import edits


def saved(form, stored):
    with Flask(__name__).test_request_context(method="POST", data=form):
        return edits(stored, stored)


def test_only_what_the_person_changed_is_saved():
    form = {"goal": "One\r\nTwo", "was.goal": "One\r\nTwo", "name": "Mine", "was.name": "Old"}
    assert saved(form, {"goal": "Theirs", "name": "Old"}) == {"name": "Mine"}


def test_a_field_that_both_changed_is_refused_with_the_others_text():
    with pytest.raises(Refusal, match="Theirs"):
        saved({"goal": "Mine", "was.goal": "Old"}, {"goal": "Theirs"})
