from datetime import UTC, datetime, timedelta

import pytest

from kuhcrawl import urls
from kuhcrawl.config import Config
from kuhcrawl.errors import BadInput
from kuhcrawl.ingest.coverage.sitemaps import is_current
from kuhcrawl.policy import budget, coverage, revisit, traps

DAY, START = timedelta(days=1), datetime(2020, 1, 1, tzinfo=UTC)


def covering(address, **settings):
    scope = urls.Scope.parse(address)
    return {scope.name: coverage.new(scope, START) | {"seeds": [urls.parse_typed(address)]} | settings}


def test_the_narrowest_coverage_owns_an_address_and_all_give_their_collections():
    wide = covering("zoo.example", collection="Animals") | covering("wordpress.com")
    found = coverage.Coverages(wide | covering("zoo.example/kids/", collection="Kids", include=["cub"]), Config())
    paths = ("zoo.example/a", "zoo.example/kids/", "zoo.example/kids/cub", "zoo.example/kids/a", "a.wordpress.com/")
    owners = [(found.reaching(f"http://{path}") or {}).get("_id") for path in paths]
    assert owners == ["zoo.example", "zoo.example/kids/", "zoo.example/kids/", None, None]
    assert found.collections("zoo.example/kids/cub") == ["Animals", "Kids"]


def test_a_page_that_never_changes_is_asked_for_less_and_less_often_until_it_does():
    interval, waits = None, []
    for _ in range(9):
        interval = revisit.covered_interval(DAY, interval, changed=False, lastmod=None)
        waits.append(revisit.in_whole_rounds(interval, DAY).days)
    assert waits == [1, 2, 2, 3, 5, 8, 11, 14, 14]
    assert revisit.in_whole_rounds(revisit.covered_interval(DAY, interval, changed=True, lastmod="silent"), DAY) == DAY


def test_a_daily_cron_job_that_comes_a_little_early_misses_no_round():
    (record,) = covering("zoo.example", next_round=START + DAY).values()
    assert [coverage.is_due(record, START + DAY - timedelta(minutes=n)) for n in (5, 60)] == [True, False]


def test_a_lastmod_without_a_time_is_trusted_only_once_its_day_is_over():
    page = {"state": "live", "lastmod": START.isoformat()}
    assert [is_current(page | {"checked_at": START + n * DAY}, START) for n in (0.5, 1.5)] == [False, True]


def test_a_parameter_that_brings_only_copies_is_given_up():
    states = {f"shop.example/?v={n}": "duplicate" for n in range(12)} | {
        f"a.example/?id={n}": "live" for n in range(20)
    }
    assert traps.repeating_shapes(states) == {traps.query_shape("shop.example/?v=99")}


def test_a_folder_with_a_threshold_of_its_own_gets_no_more():
    candidates = ["a.example/shop/2", "a.example/shop/3", "a.example/a"]
    assert budget.within({"a.example/shop/": 2}, candidates, ["a.example/shop/1"]) == candidates[::2]


@pytest.mark.parametrize(("typed", "short"), [("6h", "6h"), ("2 Days", "2d"), ("1.5h", "90m"), ("7d", "1w")])
def test_intervals(typed, short):
    assert coverage.every_in_short(coverage.parse_every(typed)) == short


@pytest.mark.parametrize("typed", ["6", "0h", "-1d", "2 months", "400d", ""])
def test_a_bad_interval_is_refused(typed):
    with pytest.raises(BadInput, match="Write it like"):
        coverage.parse_every(typed)
