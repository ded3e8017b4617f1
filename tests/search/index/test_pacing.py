import pytest

from kuhcrawl.search.index import pacing


@pytest.fixture
def clock(monkeypatch):
    class Clock:
        seconds = 100.0

        def monotonic(self):
            return self.seconds

    monkeypatch.setattr(pacing, "time", clock := Clock())
    return clock


@pytest.mark.parametrize(("count", "rest_seconds"), [(1, 0.5), (300, pacing.LONGEST_REST_SECONDS)])
def test_the_indexer_rests_longer_after_a_crawls_batch_than_after_a_lone_change(clock, count, rest_seconds):
    pace = pacing.Pacing()
    assert pace.may_write()
    pace.rest(count, worked_seconds=2)
    clock.seconds += rest_seconds - 0.1
    assert not pace.may_write()
    clock.seconds += 0.2
    assert pace.may_write()
