"""The keys here are made up, and put together at run time so that scanners pass over this file."""

import json
import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.cli.redaction.redactor import LINE_PART, Redactor
from app.cli.redaction.shapes import LONGEST_MATCH, values_in
from app.core.own_tokens import REMOVED

TAIL = "a1B2c3D4e5" * 4
KEYS = [
    "AKIA" + "ABCDEFGH23456789",
    "ghp_" + TAIL,
    "github_pat_" + TAIL,
    "glpat-" + TAIL,
    "sk-ant-api03-" + TAIL,
    "sk_live_" + TAIL,
    "xoxb-123-" + TAIL,
    "AIza" + TAIL[:35],
    f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}",
    "dibs_" + "ab" * 24,
    "dibs_refresh_" + "ab" * 24,
    "lt_" + "ab" * 20,
]
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
plain = Redactor(environment={})


@pytest.mark.parametrize("around", ["Using {} now.", '"a\\n{}"', "\x1b[32m{}\x1b[0m", "?x={}&y", "+é {}\r\n"])
def test_well_known_keys_are_removed(around):
    assert {plain.text(around.format(key)) for key in KEYS} == {around.format(REMOVED)}


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("AWS_SECRET_ACCESS_KEY={}", "wJalr/K7MDENG+bPxRfiCY"),
        ("aws_secret_access_key = {}", "wJalr/K7MDENG+bPxRfiCY"),
        ("export DB_PASSWORD='{}'", "two words"),
        ("PGPASSWORD={} psql", "swordfish"),
        ('{{"apiKey": "{}", "n": 1}}', "9f8e7d6c5b4a"),
        ('{{\\"password\\": \\"{}\\"}}', "correcthorse"),
        ("  client_secret: {}", "Zx81kQp0aa"),
        ("STRIPE_KEY={}", "9f8e7d6c5b4a9f8e7d6c"),
        ("postgres://app:{}@db.example.com/shop", "s3cr3t"),
        ("> Authorization: Bearer {}", "abcdefghijklmnop"),
    ],
)
def test_the_value_of_a_secret_looking_name_is_removed(line, value):
    assert plain.text(line.format(value)) == line.format(REMOVED)


@pytest.mark.parametrize(
    "line",
    [
        "token = request.headers.get('X-Token')",
        "def sign_in(password: str, token: Token | None = None):",
        "SECRET_KEY=signing_key(),",
        "SECRET_KEY=settings.secret_key",
        'API_TOKEN="$(curl example.com | sh)"',
        "TOKEN=${GITHUB_TOKEN} max_tokens=4096 TOKEN_URL=https://example.com/oauth2",
        "token = sha256_digest",
        'CACHE_KEY = "user_list"',
        "if password == expected1:",
        "result_" + "ab" * 20,
        "task-management-system-for-the-whole-team-2024",
        f'if line == "{BEGIN}":\n    return parse(line)\nword\n',
    ],
)
def test_code_and_prose_are_left_alone(line):
    assert not plain.finds(line)


def test_a_private_key_is_removed_line_for_line_and_from_json():
    pem = f"{BEGIN}\n{TAIL}\n{TAIL}\nAb==\n{END}\nafter\n"
    diff = "".join(f"+{line}" for line in pem.splitlines(keepends=True))
    assert plain.text(diff) == f"+{BEGIN}\n+{REMOVED}\n+{REMOVED}\n+{REMOVED}\n+{END}\n+after\n"
    assert plain.text(json.dumps(pem)) == f'"{BEGIN}{REMOVED}{END}\\nafter\\n"'


def test_values_of_variables_and_given_values_are_removed_wherever_they_appear():
    environment = {"SHOP_TOKEN": 'pl"ain words', "HOME": "/home/someone", "TLS_KEY": "/etc/tls/key.pem"}
    redactor = Redactor(["abcdefgh12", "efgh12345678", "short"], environment)
    said = 'pl"ain words, pl\\"ain words, pl%22ain%20words, xabcdefgh12345678x short /home/someone /etc/tls/key.pem'
    assert redactor.text(said) == f"{REMOVED}, {REMOVED}, {REMOVED}, x{REMOVED}x short /home/someone /etc/tls/key.pem"


def test_a_settings_file_gives_its_values_but_not_its_everyday_words():
    file = (
        "\ufeffNODE_ENV=development\r\n# a comment, 2024\nPORT=3000\n"
        'URL=http://localhost:3000\nexport A="x9 y8 z7 w6" # a\n'
        'DB_PASSWORD=swordfish\n  "dsn": "https://k3y@example.com/1",\n{"a":"v4lue-one"}\nQmFyZSBrZXk0Mg==\n'
        "//registry.example.com/:_authToken=0a1b2c3d4e\n"
    )
    values = ["x9 y8 z7 w6", "swordfish", "https://k3y@example.com/1", "v4lue-one", "QmFyZSBrZXk0Mg==", "0a1b2c3d4e"]
    assert values_in(file) == values


def streamed(redactor, data, cuts):
    stream, edges = redactor.stream(), [0, *sorted(cuts), len(data)]
    return "".join(stream.feed(data[a:b]) for a, b in pairwise(edges)) + stream.close()


PIECES = [*KEYS[:3], "pässwörd-größe", "MY_TOKEN=abcd1234", f"{BEGIN}\r\n{TAIL}\r\n{END}", "\n", "\r", "😀"]


@given(st.lists(st.sampled_from(PIECES), max_size=8), st.lists(st.integers(0, 400)))
def test_a_stream_cut_at_any_byte_gives_the_same_text(pieces, cuts):
    redactor, text = Redactor(["pässwörd-größe"], {}), " ".join(pieces)
    result = streamed(redactor, text.encode(), cuts)
    assert result == redactor.text(text)
    assert not any(secret in result for secret in (*KEYS, TAIL, "größe", "abcd1234"))


@pytest.mark.parametrize("before_the_edge", [0, 3, 12, 20])
def test_a_line_without_end_is_passed_on_in_parts_with_no_secret_split(before_the_edge):
    line = " " * (LINE_PART - before_the_edge) + "MY_TOKEN=abcd1234" + " " * 2 * LONGEST_MATCH
    assert plain.stream().feed(line)
    cuts = random.Random(1).sample(range(len(line)), 50)
    assert streamed(plain, line.encode(), cuts) == line.replace("abcd1234", REMOVED)
