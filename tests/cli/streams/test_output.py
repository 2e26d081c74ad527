import os
import threading

from app.cli.redaction.redactor import Redactor
from app.cli.streams.output import MEGABYTE, Output, OutputReader

KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
KEY = "-----BEGIN PRIVATE KEY-----\n" + f"{KEY_LINE}\n" * 50 + "-----END PRIVATE KEY-----\n"


def read(chunks, *, stalls=False, take_event=None):
    """With `stalls`, whoever is shown the output takes no more than a megabyte until all of it has been written."""
    shown, skipped, written = [], [], threading.Event()

    def show(lines):
        shown.append(lines)
        if stalls and sum(map(len, shown)) > MEGABYTE:
            written.wait()

    source, sink = os.pipe()
    reader = OutputReader(os.fdopen(source, "rb"), Output(Redactor(environment={}), show, skipped.append, take_event))
    with os.fdopen(sink, "wb") as pipe:
        pipe.writelines(chunks)
    written.set()
    tail = reader.finish()
    return "\n".join(shown), sum(skipped), tail


def test_a_flood_keeps_its_beginning_and_end_and_never_holds_the_command_up():
    filler = (b"x " * 500 + b"\n") * 1000
    text, skipped, tail = read([b"first\n", *[filler] * 200, b"last"], stalls=True)
    assert text.startswith("first\n") and tail.endswith("\nlast") and len(tail.splitlines()) <= 200
    assert 2 * MEGABYTE < len(text) < 3 * MEGABYTE
    assert abs(len(text) + skipped - 200 * len(filler)) < 2000


def test_a_key_whose_beginning_was_skipped_is_not_shown():
    text, skipped, _ = read([KEY.encode() * 2000], stalls=True)
    assert skipped and KEY_LINE[:16] not in text and KEY_LINE[-16:] not in text


def test_events_are_taken_out_and_all_else_is_shown_in_order():
    events = []

    def take(line):
        return line != b"{broken}" and not events.append(line)

    lines = [b"warning\r\n", b'{"a":', b'1}\n{broken}\n{"cut\n', b"\xff\xfe\n", b'{"b":2}']
    assert read(lines, take_event=take)[0] == 'warning\n{broken}\n{"cut\n\ufffd\ufffd'
    assert events == [b'{"a":1}', b'{"b":2}']
