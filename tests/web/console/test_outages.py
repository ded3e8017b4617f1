from kuhcrawl.clock import now
from kuhcrawl.ingest import revisits
from kuhcrawl.moderation import logins
from kuhcrawl.visit import Task, Visit
from tests.extract.page.making import html, prose, save
from tests.web.console.test_partners import Editor


def test_the_overview_shows_a_site_that_is_out_of_order_and_leads_to_the_reason(open_site, store):
    keys = [f"down.example/{number}" for number in range(3)]
    save(store, {f"http://{key}": html(prose(key)) for key in keys})
    revisits.record(store, [Visit(Task(f"http://{key}", key=key), 404, asked=True) for key in keys], now())
    logins.add(store, "ida", "green meadow")
    site = open_site()
    site.headers["Accept-Language"] = "de"
    editor = Editor(site).open("/admin/login")
    editor.press("Anmelden", name="ida", password="green meadow")

    assert "Gestörte Websites" in editor.open("/admin").text()
    [link] = [node for node in editor.last.page.css("td a") if node.text() == "down.example"]
    told = editor.open(link.attrs["href"]).text()
    assert "Wir behalten sie, längstens bis zum" in told
    assert "Seiten, die wir so lange behalten: 3." in told
