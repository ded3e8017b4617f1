"""A month of twenty living sites, under a moved clock."""

from collections import defaultdict

import pytest

from benchmarks import month
from kuhcrawl.policy.revisit import MOST_ROUNDS

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


def test_after_each_round_the_results_equal_the_sites(store):
    """The edit of a page that no sitemap speaks for may take longer, since such pages are asked less often.

    The round after a bad day may still go by that day's robots.txt, and so miss a change. It must lose nothing.
    """
    days_behind, recovering = defaultdict(int), set()
    for day in month.simulate(store, articles=8):
        assert day.results["parking.example"] == {}
        excused = {
            (change.host, path)
            for change in day.changes
            for path in (change.path, change.former_path)
            if change.host in recovering
        }
        for site in day.sites:
            results = day.results[site.host]
            for path in results.keys() | site.titles.keys():
                shown, title, page = results.get(path), site.titles.get(path), (site.host, path)
                if page in excused:
                    continue
                assert shown and title, (page, site.fault)
                assert shown.split()[:2] == title.split()[:2]
                days_behind[page] = 0 if shown == title else days_behind[page] + 1
                assert days_behind[page] <= (0 if site.kind == "sitemap" else MOST_ROUNDS), page
        recovering = {site.host for site in day.sites if site.fault}
