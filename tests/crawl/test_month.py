"""A month of twenty living sites, under a moved clock."""

from collections import defaultdict

import pytest

from benchmarks import month
from kuhcrawl.policy.revisit import MOST_ROUNDS

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


def test_after_each_round_the_results_equal_the_sites(store):
    """The edit of a page that no sitemap speaks for may take longer, since such pages are asked less often."""
    days_behind = defaultdict(int)
    for day in month.simulate(store, articles=8):
        assert day.results["parking.example"] == {}
        for site in day.sites:
            results = day.results[site.host]
            for path in results.keys() | site.titles.keys():
                shown, title, page = results.get(path), site.titles.get(path), (site.host, path)
                assert shown and title, (page, site.fault)
                assert shown.split()[:2] == title.split()[:2]
                days_behind[page] = 0 if shown == title else days_behind[page] + 1
                assert days_behind[page] <= (0 if site.kind == "sitemap" else MOST_ROUNDS), page
