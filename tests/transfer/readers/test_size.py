"""Small files that would take a lot of memory."""

import tracemalloc

import pytest

from app.transfer.readers.size import needs_worker
from tests.transfer import samples
from tests.transfer.samples import as_bytes, refusal_of, zipped

LABELLED = {
    "lists": [],
    "labels": [{"id": "l", "name": "x" * 100_000}],
    "cards": [{"id": str(number), "name": "Card", "idLabels": ["l"]} for number in range(2000)],
}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zipped({"tasks.json": "[" + "{}," * 10_000_000 + "{}]"}), "times its size"),
        (lambda: "[" + "{}," * 1_000_000 + "{}]", "mostly empty objects"),
        (lambda: LABELLED, "repeat so much text"),
        (lambda: "".join(f"- [ ] T{n} Do (depends on T1-T999)\n" for n in range(1, 1000)), "dependencies for each"),
    ],
    ids=["zip", "JSON", "shared label", "ranges"],
)
def test_a_file_that_multiplies_itself_is_refused_within_little_memory(make, cause):
    data = as_bytes(make())
    tracemalloc.start()
    try:
        assert cause in refusal_of(data).message
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def test_a_zip_goes_to_a_worker_by_what_it_unpacks_to():
    wide = zipped({"tasks.csv": "Title\n" + "x" * 2_000_000})
    long = zipped({"tasks.csv": "Title\n" + "x\n" * 4000})
    assert all(map(needs_worker, [wide, long, zipped({"Export-Part-1.zip": wide})]))
    assert not any(map(needs_worker, [samples.NOTION, samples.NOTION[:-30], samples.PLAIN.encode()]))
