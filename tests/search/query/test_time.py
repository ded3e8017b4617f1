"""What every engine must count and sort for the chart over time and for alerts."""

from datetime import UTC, datetime


def test_dated_results_are_counted_by_week_and_undated_ones_can_be_sorted_among_them(engine):
    for name, month, day in (("sunday", 3, 3), ("monday", 3, 4), ("april", 4, 20)):
        engine.page(name, "Igel", published=datetime(2024, month, day, 23, 59, 59, tzinfo=UTC))
    engine.page("undated", "Igel", first_seen=datetime(2024, 4, 1, tzinfo=UTC))

    timeline = engine.search("Igel")["timeline"]
    assert timeline["unit"] == "week"
    assert [period["count"] for period in timeline["periods"]] == [1, 1, 0, 0, 0, 0, 0, 1]
    assert timeline["periods"][1] == {"since": "2024-03-04", "until": "2024-03-10", "count": 1}
    assert engine.names("Igel", sort="date", dates_undated=True) == ["april", "undated", "monday", "sunday"]


def test_a_post_that_only_its_feed_knows_is_found_by_its_links(engine):
    engine.entry("post", "Igel", links=["https://kids.zoo.example/a"])
    for address in ("kids.zoo.example/a", "kids.zoo.example", "zoo.example"):
        assert engine.names(f"link:{address}") == ["post"]
    assert engine.names("link:zoo.example/") == engine.names("link:shop.zoo.example") == []
