"""The commands for partners and topics say what they did, and log it so that it can be undone."""

import pytest
from click.testing import CliRunner

from kuhcrawl.cli.editing.source import import_command, source_command
from kuhcrawl.cli.editing.topics import topics_command
from kuhcrawl.moderation.undo import undo
from kuhcrawl.store import audit, topics
from tests.catalogue.samples import table


@pytest.fixture
def run(store):
    def invoke(command, *arguments):
        result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return invoke


def test_a_discarded_delivery_is_named_and_recalled_and_a_first_one_taken_back(store, run, tmp_path):
    run(source_command, "add", "zoo", "--max-value", "60")
    assert "Highest value  100" in run(source_command, "set", "zoo", "--max-value", "")
    for name in ("Igel", "Dachs"):
        (tmp_path / f"{name}.csv").write_bytes(table(name))
        report = run(import_command, tmp_path / f"{name}.csv", "--source", "zoo")
    assert "Igel.csv was waiting and is discarded" in report
    assert "Igel.csv waits again" in run(source_command, "recall", "zoo")
    run(source_command, "approve", "zoo")
    assert "Igel.csv (main)" in run(source_command, "show", "zoo")
    assert "The table main is empty again" in run(source_command, "restore", "zoo")
    undo(store, audit.recent(store, 1)[0]["_id"])
    assert store.db.listings.distinct("title", {"state": "live"}) == ["Igel"]


def test_a_topic_table_can_be_tried_and_taken_back(store, run, tmp_path):
    assert "Drachen is under Tiere" in run(topics_command, "add", "Drachen", "--under", "tiere")
    before = topics.expansions(store).parents
    (file := tmp_path / "short.csv").write_text("Thema;Oberthema\nTiere;Welt\n")
    assert "Topics moved: Tiere (Natur -> Welt)" in run(topics_command, "import", file, "--dry-run")
    assert topics.expansions(store).parents == before
    assert "Topics: 2." in run(topics_command, "import", file)
    undo(store, audit.recent(store, 1)[0]["_id"])
    assert topics.expansions(store).parents == before
