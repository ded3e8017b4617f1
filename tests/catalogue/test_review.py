import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest

from kuhcrawl.catalogue import review, sources, workbook
from kuhcrawl.errors import BadInput
from kuhcrawl.extract.catalogue import read_catalogue
from kuhcrawl.store import listings
from tests.catalogue.samples import HEADER, csv_file, gif, row, rss_file, saved, table, xml_file


def test_a_delivery_goes_from_import_over_preview_to_the_public(cli, store, found, tmp_path):
    (tmp_path / "links.csv").write_bytes(csv_file(row("Igel", topics="Tire", value="90"), row("", "a.example")))
    (tmp_path / "icon.gif").write_bytes(gif())
    refused = cli("import", tmp_path / "links.csv", "--source", "de", check=False)
    assert refused.returncode == 1 and "kuhcrawl source add" in refused.stderr
    cli("source", "add", "de", "--max-value", "60", "--icon", tmp_path / "icon.gif")
    report = cli("import", tmp_path / "links.csv", "--source", "de", "--lang", "de").stdout
    assert "1 added" in report and "Zeile 3, Spalte TITEL: Der Titel fehlt" in report and "„Tiere“?" in report
    assert (found("Igel"), found("Igel", preview=True)) == ([], ["Igel"])
    assert store.db.listings.count_documents({}) == 0
    assert "The title is missing" in cli("source", "review", "de").stdout
    assert "1 added, 0 changed, 0 removed" in cli("source", "approve", "DE").stdout
    assert found("Igel") == ["Igel"]
    assert store.db.listings.find_one()["value"] == 60
    [source] = json.loads(cli("source", "list", "--json").stdout)
    assert source == source | {"name": "de", "approved": True, "listings": 1, "waiting": 0, "has_icon": True}
    sources.remove(store, "de")
    assert found("Igel") == []
    assert not any(store.db[name].find_one() for name in ("sources", "listings", "deliveries", "delivery_changes"))


def test_a_table_replaces_its_namesake_and_can_be_restored(store, publish, found, live):
    publish(table("Igel", "Dachs", "Fuchs"))
    publish(table("Mars", "Igel"), table="Weltall")
    with pytest.raises(BadInput, match="no former delivery"):
        review.restore(store, "zoo", "other")
    assert review.restore(store, "zoo")["counts"]["removed"] == 2
    assert review.restore(store, "zoo")["counts"]["added"] == 2
    second = csv_file(row("Dachs", keywords="Bau"), row("Fuchs"), row("Luchs"))
    report = review.receive(store, "zoo", second, "neu.csv")
    assert report["replaces"] == {"table": "main", "file": "links.csv", "listings": 3}
    assert [[item["title"] for item in report[part]] for part in report["counts"]] == [["Luchs"], ["Dachs"], ["Igel"]]
    assert report["changed"][0]["fields"] == {"keywords": [[], ["Bau"]]}
    assert review.review(store, "zoo") == [report]
    assert (found("Bau"), found("Bau", preview=True)) == ([], ["Dachs"])
    review.approve(store, "zoo")
    assert (live(), found("Igel")) == (["Dachs", "Fuchs", "Igel", "Luchs", "Mars"], ["Igel"])
    assert review.receive(store, "zoo", second, "neu.csv")["state"] == "unchanged"
    assert review.restore(store, "zoo")["counts"] == {"added": 1, "changed": 1, "removed": 1}
    assert (live(), found("Bau")) == (["Dachs", "Fuchs", "Igel", "Igel", "Mars"], [])
    review.restore(store, "zoo", "main")
    review.remove_table(store, "zoo", "Weltall")
    assert (live(), found("Mars")) == (["Dachs", "Fuchs", "Luchs"], [])
    review.restore(store, "zoo")
    assert found("Mars") == ["Mars"]


def test_rss_adds_and_a_newer_table_takes_the_place_of_a_waiting_one(store, publish, live):
    publish(rss_file("Igel"))
    reports = [review.receive(store, "zoo", body, "f") for body in (table("Alt"), rss_file("Dachs"), rss_file("Fuchs"))]
    review.receive(store, "zoo", table("Neu"), "f")
    with pytest.raises(BadInput, match="a newer one may have come"):
        review.approve(store, "zoo", reports[0]["id"])
    review.approve(store, "zoo", reports[2]["id"])
    assert live() == ["Dachs", "Fuchs", "Igel"]
    assert len(review.reject(store, "zoo")) == 1
    assert review.approve(store, "zoo")["published"] == []


def test_a_doubtful_file_changes_nothing_without_an_editor_even_for_a_trusted_source(store, live):
    def send(body):
        return review.receive(store, "zoo", body, "blindekuh.xml")

    sources.agree(store, "zoo", new=True, auto_publish=True, code="4711")
    code, four = "<code>4711</code>", ["Dachs", "Fuchs", "Igel", "Luchs"]
    assert send(xml_file(*four, header=code))["state"] == "published"
    for body in (
        b"",
        xml_file(header=code),
        xml_file("Kuh", header="<code>1</code>"),
        csv_file(row("", ""), row("A", "b")),
    ):
        with pytest.raises(BadInput, match=r"holds no listings|not the agreed one"):
            send(body)
    for body in (xml_file(*four, header=code)[:-30], xml_file(*four[:3], header=code + "<count>4</count>")):
        assert send(body)["damaged"]
        assert len(review.approve(store, "zoo")["held"]) == 1
    assert live() == four
    review.approve(store, "zoo", force=True)
    assert live() == four[:3]
    assert send(table("Dachs"))["removes_most"]
    send(xml_file(*four, header=code)[:-30])
    assert live() == four[:3]
    review.approve(store, "zoo")
    assert live() == ["Dachs"]


@pytest.mark.parametrize(
    ("step", "expected"), [("latest_delivery", ["Dachs", "Igel"]), ("finish_publishing", ["Fuchs", "Igel"])]
)
def test_an_interrupted_approval_publishes_all_or_nothing(store, publish, live, monkeypatch, step, expected):
    def die(*_):
        raise KeyboardInterrupt

    publish(table("Igel", "Dachs"))
    review.receive(store, "zoo", table("Igel", "Fuchs"), "f")
    [delivery] = listings.find_deliveries(store, "zoo", "waiting")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(listings, step, die)
        listings.publish(store, delivery, listings.difference(store, delivery))
    assert live() == ["Dachs", "Igel"]
    listings.finish_publishing(store, "zoo")
    assert live() == expected


def test_simultaneous_imports_never_mix(store, live):
    sources.agree(store, "zoo", new=True, auto_publish=True)
    files = [csv_file(*(row(f"Fassung {n}", f"https://a.example/{i}") for i in range(50))) for n in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda body: review.receive(store, "zoo", body, "f"), files))
    assert len(live()) == 50 and len(set(live())) == 1


def test_an_export_imports_unchanged_and_has_no_formula(store, publish):
    odd = row("=1+1", "https://a.example/ä?x=1", description="@Kuh", keywords="+a, 007", date="3.4.2005", value="0")
    timed = row("Uhr", date="2020-05-06T07:08:09+02:00", exclusions="-b")
    publish(
        csv_file([*odd, "=A1", "8"], [*timed, "", ""], row("Alt", date="1.2.1850"), header=[*HEADER, "=Nr. 1", "Alter"])
    )
    body = workbook.export(store, "zoo")
    assert review.receive(store, "zoo", body, "export.xlsx")["state"] == "unchanged"
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(body)).read("xl/worksheets/sheet1.xml")
    assert store.db.listings.find_one({"title": "=1+1"})["extra"] == {"=Nr. 1": "=A1", "Alter": "8"}


def test_the_template_offers_the_topics_and_reads_cleanly_once_filled(cli, store, tmp_path):
    cli("source", "template", tmp_path / "vorlage.xlsx")
    book = openpyxl.load_workbook(tmp_path / "vorlage.xlsx")
    [rule] = [rule for rule in book.active.data_validations.dataValidation if rule.type == "list"]
    sheet, cells = rule.formula1.split("!")
    assert "F2" in rule.sqref and book.active["F1"].value == "BEREICH"
    assert {"Tiere", "Wikinger"} < {cell.value for (cell,) in book[sheet][cells.replace("$", "")]}
    book.active.append(row("Igel"))
    filled = read_catalogue(saved(book), "vorlage.xlsx")
    assert (len(filled.listings), filled.problems) == (1, [])
    assert "File exists" in cli("source", "template", tmp_path / "vorlage.xlsx", check=False).stderr


def test_bad_terms_are_refused_before_anything_is_stored(store):
    sources.agree(store, "zoo", new=True, sites=["https://www.zoo.example/a"], url="zoo.example/bk.xml")
    for name, terms, cause in [
        ("Zoo", {}, "exists already"),
        ("a/b", {}, "cannot be a name"),
        ("park", {"sites": ["zoo.example"]}, "belongs to the source “zoo”"),
        ("park", {"url": "https://zoo.example/bk.xml"}, "belongs to the source “zoo”"),
        ("park", {"url": "ftp://park.example/"}, "not a web address"),
        ("park", {"max_value": 101}, "from 0 to 100"),
        ("park", {"icon": gif(16)}, "16x16"),
    ]:
        with pytest.raises(BadInput, match=cause):
            sources.agree(store, name, new=True, **terms)
    assert store.db.sources.distinct("_id") == ["zoo"]


def test_a_lower_limit_applies_to_what_is_live_and_to_what_waits(store, publish):
    publish(csv_file(row("Igel", value="90")))
    review.receive(store, "zoo", csv_file(row("Mars", value="80")), "f", "weltall")
    sources.agree(store, "zoo", new=False, max_value=40)
    review.approve(store, "zoo")
    assert store.db.listings.distinct("value") == [40]
