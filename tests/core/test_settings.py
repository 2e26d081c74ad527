import pytest

from app.core.settings import BadSetting, settings, unknown_settings


def test_an_unknown_setting_is_named_with_the_nearest_known_one(monkeypatch):
    monkeypatch.setenv("DIBS_LOCK_ENFORCMENT", "off")
    monkeypatch.setenv("DIBS_TOKEN", "dibs_x")
    (sentence,) = unknown_settings()
    assert "DIBS_LOCK_ENFORCMENT" in sentence
    assert sentence.endswith("DIBS_LOCK_ENFORCEMENT?")


@pytest.mark.parametrize(
    ("name", "value"),
    [("DIBS_LOCK_ENFORCEMENT", "strict"), ("DIBS_URL", "dibs.example.com"), ("DIBS_RATE_LIMIT", "-1")],
)
def test_a_bad_setting_stops_the_start_and_is_named(services, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(BadSetting, match=name):
        settings.__wrapped__()
