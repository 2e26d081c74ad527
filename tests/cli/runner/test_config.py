import click
import pytest

from app.cli.runner.config import Config, load_config


@pytest.mark.parametrize(
    "text, words",
    [
        ('chek = "make"', ["chek is not a key", "Did you mean check?"]),
        ('[run]\ncheck = "make"', ["[run]", "no tables"]),
        ('trunk = "main"\ncheck = make test', ["check = make test", "in quotes"]),
        ("check = 3", ["check must be text", 'check = "npm test"']),
        ('setup = ["a", ["b"]]', ["setup must be text"]),
        ('trunk = ["main"]', ["trunk must be text"]),
        ('trunk = "mian"', ["trunk is mian", 'trunk = "main"']),
        ('land = "yes"', ["land is yes", "off, local, push, pull-request"]),
        ('copy = ["../.env"]', ["copy names ../.env", "inside the repository"]),
        ('copy = "dibs.toml"', ["copy names dibs.toml", ".gitignore"]),
        ('review = ["!docs"]', ["review has the pattern !docs"]),
    ],
)
def test_a_bad_file_is_refused_with_the_key_and_the_fix(repository, text, words):
    (repository / "dibs.toml").write_text(text)
    with pytest.raises(click.ClickException) as refusal:
        load_config(repository, {})
    assert [word for word in ["dibs.toml", *words] if word not in refusal.value.message] == []


def test_flags_replace_the_keys_of_a_file_as_windows_saves_it(repository):
    (repository / "dibs.toml").write_bytes(b'\xef\xbb\xbfsetup = "make"\r\ncheck = ["a", "b"]\r\nreview = "/ci/"\r\n')
    assert load_config(repository, {}) == Config("main", ("make",), (), ("a", "b"), ("ci",))
    assert load_config(repository, {"setup": ("",), "check": ("c",)}) == Config("main", (), (), ("c",), ("ci",))
