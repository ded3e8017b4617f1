from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuhcrawl.clock import now
from kuhcrawl.config import Config
from kuhcrawl.daemon import timetable
from kuhcrawl.daemon.scheduler import JobScheduler
from kuhcrawl.errors import BadInput
from tests.waiting import until


def names(**settings):
    return [job.name for job in timetable.jobs(Config(**settings))]


def test_the_defaults_leave_discovery_off():
    assert names() == ["feeds all=1", "recrawl", "partners", "trending"]
    assert names(workers=0)[-1] == names(scrapyd_nodes=("http://node:6800",))[-1] == "feeds"
    assert names(discovery=True)[-1] == "discovery limit=10000"
    assert names(discovery=True, timetable=("0 1 * * * discovery",)) == ["discovery"]
    assert names(timetable=("off",)) == []


def test_a_line_gives_time_spider_arguments_and_workers():
    job = timetable.parse("30 2 * * mon  drill -a seed='a.example b.example/?x=1' workers=2")
    assert job.command == ["crawl", "drill", "-a", "seed=a.example b.example/?x=1"]
    assert job.workers == 2
    assert job.next_after(datetime(2026, 1, 1, tzinfo=UTC)) == datetime(2026, 1, 5, 2, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("* * * feeds", "five fields"),
        ("61 * * * * feeds", "minute"),
        ("* * * * * feed", "no spider 'feed'"),
        ("* * * * * feeds all=1 now", "'now' is not"),
        ("* * * * * trending days=3", "no arguments"),
        ("* * * * * feeds workers=0", "workers"),
        ("* * * * * drill seed='a", "quotation"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(line, cause):
    with pytest.raises(BadInput, match=cause) as raised:
        timetable.parse(line)
    assert repr(line) in str(raised.value)


@given(st.lists(st.text("0123456789*/,-L#W", min_size=1, max_size=4) | st.just("*"), min_size=5, max_size=6))
def test_any_time_is_refused_or_comes(fields):
    try:
        job = timetable.parse(" ".join([*fields, "feeds"]))
    except BadInput:
        return
    assert job.next_after(moment := now()) > moment


def test_two_schedulers_start_a_job_once_and_never_on_top_of_itself(store, web, caplog):
    caplog.set_level("INFO", "kuhcrawl")
    site = web.site("zoo.example", {"/": "<title>Zoo</title>"})
    store = replace(store, config=replace(store.config, timetable=(f"0 3 * * * drill seed={site.url()}",)))
    first, second, start = JobScheduler(store), JobScheduler(store), now()

    def tick(days, *schedulers):
        for scheduler in schedulers:
            scheduler.tick(start + timedelta(days=days))
        return [message.split()[0] for message in caplog.messages]

    try:
        assert tick(0, first, second) == []
        assert tick(5, first, second) == ["Started"]  # Five missed turns are made up for once.
        assert tick(6, second, first) == ["Started", "Skipped"]
        assert tick(7, first, second) == ["Started", "Skipped", "Skipped"]
        until(lambda: "Finished" in tick(7, first))
        assert site.fetched == ["/"]
        assert tick(8, second, first)[-1] == "Started"
    finally:
        first.close()
        second.close()
