import gzip
import io
import random
import tracemalloc

import pytest

from kuhcrawl.extract.warc import read_records
from tests.archives import response

RECORDS = [response(f"http://zoo.example/{n}", random.Random(n).randbytes(300).hex()) for n in range(5)]
PACKINGS = {
    "plain": b"".join,
    "by record": lambda records: b"".join(map(gzip.compress, records)),
    "as a whole": lambda records: gzip.compress(b"".join(records)),
}


def read(data, max_bytes=10_000):
    """The last character of each record's address, or its problem."""
    return [each.problem or each.headers["warc-target-uri"][-1] for each in read_records(io.BytesIO(data), max_bytes)]


@pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)
@pytest.mark.parametrize(
    ("middle", "outcome"),
    [
        (RECORDS[2], "2"),
        (RECORDS[2][:-200], "damaged"),
        (RECORDS[2][40:], "damaged"),
        (RECORDS[2].replace(b"Content-Length: ", b"Content-Length: 1", 1), "damaged"),
        (RECORDS[2].replace(b"Content-Length: ", b"Content-Length: 999999999", 1), "damaged"),
        (RECORDS[2].replace(b"Content-Length: ", b"Content-Length: x", 1), "damaged"),
        (RECORDS[2].replace(b"200 OK", b"200 KO"), "damaged"),
        (response("http://zoo.example/2", "x" * 500_000 + RECORDS[0].decode()), "too_large"),
    ],
    ids=["whole", "cut", "headless", "long", "endless", "no length", "changed", "large"],
)
def test_a_bad_record_costs_only_itself(pack, middle, outcome):
    assert read(pack([*RECORDS[:2], middle, *RECORDS[3:]])) == ["0", "1", outcome, "3", "4"]


@pytest.mark.parametrize("packing", ["plain", "by record"])
def test_damage_anywhere_costs_at_most_two_records_and_is_counted(packing):
    chance = random.Random(1)
    for _ in range(300):
        data = bytearray(PACKINGS[packing](RECORDS))
        start = chance.randrange(4, len(data))
        data[start : start + chance.randrange(30)] = chance.randbytes(chance.randrange(30))
        found = list(read_records(io.BytesIO(data), 10_000))
        whole = [each for each in found if not each.problem]
        assert len(whole) >= 3
        assert len(whole) == 5 or len(found) > len(whole)
        assert all(any(each.block in record for record in RECORDS) for each in whole)


@pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)
def test_memory_does_not_grow_with_the_file(pack):
    file = io.BytesIO(pack([response("http://zoo.example/", "goat " * 20_000)] * 150))
    tracemalloc.start()
    count = sum(not record.problem for record in read_records(file, 200_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 150
    assert peak < 2_000_000
