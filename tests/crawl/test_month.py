"""A month of twenty living sites, under a moved clock."""

from collections import defaultdict

import pytest

from benchmarks import month
from kuhcrawl.policy.revisit import MOST_ROUNDS

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


def test_after_each_round_the_results_equal_the_sites(store):
    """Only the edit of a page that no sitemap speaks for may take longer, since such pages are asked less often."""
    days_behind = defaultdict(int)
    for day in month.simulate(store, articles=8):
        assert day.results["parking.example"] == {}
        for site in day.sites:
            results = day.results[site.host]
            assert results.keys() == site.titles.keys(), (site.host, site.fault)
            for path, title in site.titles.items():
                days_behind[site.host, path] = 0 if results[path] == title else days_behind[site.host, path] + 1
                assert days_behind[site.host, path] <= (0 if site.kind == "sitemap" else MOST_ROUNDS), site.host + path
                assert results[path].split()[:2] == title.split()[:2]
