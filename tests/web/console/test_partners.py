"""Partners, deliveries and topics in the German console, through its forms."""

import pytest

from kuhcrawl.catalogue import sources, synonyms
from kuhcrawl.moderation import logins
from kuhcrawl.store import topics
from tests.catalogue.samples import csv_file, row, table
from tests.web.console.conftest import values_of


class Editor:
    """Follows links and fills in the forms of the open page, as a browser would."""

    def __init__(self, site):
        self.site = site

    def open(self, path):
        self.last = self.site.get(path)
        return self

    def press(self, label, file=None, **typed):
        forms = [form for form in self.last.page.css("form") if label in [it.text() for it in form.css("button")]]
        values = values_of(forms[0]) | typed
        files, headers = file and {"file": file}, {"Referer": self.last.url}
        self.last = self.site.post(forms[0].attrs["action"], data=values, files=files, headers=headers)
        return self.text(".notice[role]")

    def upload(self, name, body, **typed):
        return self.press("Hochladen und prüfen", (name, body), **typed)

    def text(self, selector="main"):
        return " ".join(word for node in self.last.page.css(selector) for word in node.text().split())


@pytest.fixture
def editor(open_site, store):
    logins.add(store, "ida", "green meadow")
    sources.agree(store, "Zoo", new=True, max_value=60)
    site = open_site()
    site.headers["Accept-Language"] = "de"
    editor = Editor(site).open("/admin/login")
    editor.press("Anmelden", name="ida", password="green meadow")
    return editor.open("/admin/partners/show?name=Zoo")


def live(store):
    return sorted(store.db.listings.distinct("title", {"state": "live"}))


def test_a_first_delivery_a_table_and_a_partner_are_removed(editor, store):
    editor.upload("erste.csv", table("Igel"))
    editor.press("Freigeben und veröffentlichen")
    assert "erste.csv" in editor.text(".lines") and live(store) == ["Igel"]
    editor.press("Rückgängig")
    assert live(store) == [] and not store.db.sources.find_one()["approved"]
    editor.press("Vorige Lieferung zurückholen")

    editor.upload("all.csv", table("Mars"), table="All")
    editor.press("Freigeben und veröffentlichen")
    assert "Tabelle entfernt" in editor.press("Tabelle entfernen")
    assert (live(store), editor.site.titles("/search?q=Mars")) == (["Igel"], [])
    editor.press("Rückgängig")
    assert live(store) == ["Igel", "Mars"]

    assert "Häkchen" in editor.press("Diesen Partner entfernen")
    assert "Partner entfernt: Zoo" in editor.press("Diesen Partner entfernen", sure="on")
    assert (live(store), store.db.sources.find_one(), editor.site.titles("/search?q=Igel")) == ([], None, [])
    assert "Es gibt keinen Partner „Zoo“." in editor.open("/admin/partners/show?name=Zoo").text()
    assert "`" not in editor.text()


def test_nothing_about_an_upload_is_kept_from_the_editor(editor, store):
    editor.upload("alt.csv", table("Igel"))
    assert "an die Stelle von alt.csv" in editor.text()
    assert "die bisher wartende verworfen" in editor.upload("neu.csv", table("Dachs"))
    assert "wartenden Datei alt.csv" in editor.text(".delivery")
    editor.press("Rückgängig")
    editor.press("Freigeben und veröffentlichen")
    assert live(store) == ["Igel"] and "Verworfen: neu.csv" in editor.text()

    assert "fehlerhafte Zeilen" in editor.upload("fehler.csv", csv_file(row("Igel"), row("Fuchs", "kein Link")))
    assert "Zeile 3, Spalte URL" in editor.text()
    editor.upload("gut.csv", table("Igel"))
    assert "Zeile 3" not in editor.text()

    assert "keine Internetadresse" in editor.press("Speichern", url="ftp://zoo.example/")
    editor.press("Speichern", url="", max_value="")
    assert store.db.sources.find_one()["max_value"] == 100
    editor.press("Rückgängig")
    assert store.db.sources.find_one()["max_value"] == 60


def test_a_topic_table_shows_its_difference_first_and_can_be_undone(editor, store):
    before = topics.expansions(store)
    editor.open("/admin/topics").upload("kurz.csv", "Thema;Oberthema\nTiere;Welt\n")
    assert "Wikinger" in editor.text() and "Tiere: Natur → Welt" in editor.text()
    assert topics.expansions(store) == before
    editor.press("Diese Änderungen übernehmen")
    assert topics.expansions(store).parents == {"Tiere": "Welt", "Welt": None}
    synonyms.add(store, ["Kuh", "Muhtier"])
    editor.press("Rückgängig")
    after = topics.expansions(store)
    assert (after.parents, after.synonyms[-1].name) == (before.parents, "Kuh, Muhtier")

    assert "kein Komma" in editor.press("Speichern", topic="Sonne, Mond", parent="")
    assert "Kreis: Tiere -> Natur -> Tiere" in editor.press("Speichern", topic="natur", parent="Tiere")
    assert topics.expansions(store).parents == before.parents
