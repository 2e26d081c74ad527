"""Values that break servers. `FUZZ_ROUNDS=20 pytest tests/bad_input --timeout 0` tries twenty times as many."""

import os
import random

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1"))

_NOISE = "".join(map(chr, random.Random(0).choices(range(0x20000, 0x2A000), k=9000)))  # It does not compress.
NUMBERS = [0, -1, 2**15, 2**31 - 1, 2**31, 2**63, -(2**63) - 1, 10**30, 1e308, 1e-320, 0.5]
TEXTS = [
    *map(str, NUMBERS),
    *("", " ", "a\x00b", "\r\nX: y", "%", "\\", "'\"", "{0}%s%(ws)s", "a & !(b:*", "*", "..", "\u202e\uffff", "İß"),
    *("²", "٣", "nan", "-inf", "9" * 5000, "T-2147483648", "T-0", "null", "[[]]", '{"a":1}', "[" * 3000),
    *("1,1", "nan,1", "1e999,1", f"1,{2**63}", f"{2**70},x", ",", "-1,-1"),
    *("0001-01-01", "1900-01-01T00:00+23:59", "9000-12-31T23:59-23:59", "9999-12-31", "2030-02-30", "24:00"),
    *("http://[", "//[", "http://a:99999/", "http://\u2100/", "../../UTC", "Europe", "a@b@c", "é@é.example"),
    *(_NOISE[:length] for length in (80, 200, 500, 2000, 9000)),
]
WORST = ["a\x00b", str(2**63)]
"""Postgres takes neither, so every field gets both."""
VALUES = [*NUMBERS, *TEXTS, "\ud800", None, True, [], {}, [None], [[]], {"": {}}, ["a"] * 300]
