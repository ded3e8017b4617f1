import gzip
import json

import pytest

from kuhcrawl.config import Config
from kuhcrawl.extract.page import read_html
from kuhcrawl.extract.page.walls import find_wall, is_challenge
from kuhcrawl.ingest import steps
from kuhcrawl.visit import Task, Visit
from tests.extract.page.making import html, prose

MENU = "<nav>" + "".join(f"<a href=/{n}>Page {n}</a>" for n in range(15)) + "</nav>"
PASSWORD = "<form><label>Name <input name=user></label><label>Password <input type=password></label><button>Go</form>"
BANNER = (
    "<div><p>We use cookies and similar tracking to show you advertising. By going on you agree to our use of"
    " cookies, which you may withdraw at any time.</p><button>Accept all</button></div>"
)


def wall(markup):
    visit = Visit(Task("http://a.example/page"), 200, {}, markup.encode())
    return steps.read(visit, Config()).wall


@pytest.mark.parametrize(
    ("markup", "kind"),
    [
        ("<title>Just a moment...</title><noscript>Enable JavaScript and cookies to continue</noscript>", "bot_check"),
        (html(["Verify you are human by completing the action below."], title="a.example"), "bot_check"),
        (html(["Bitte bestätigen Sie, dass Sie kein Roboter sind."], title="Sicherheitsabfrage"), "bot_check"),
        (html(prose(1, 3), title="Making sure you're not a bot!"), "bot_check"),
        (
            "<title>a.example</title><p>Please enable JS<script src=//ct.captcha-delivery.com/c.js></script>",
            "bot_check",
        ),
        (html([BANNER], title="Before you continue to the Zoo"), "consent_page"),
        (html(["Wir nutzen Cookies.", "<button>Alle akzeptieren</button>"], "Bevor Sie fortfahren"), "consent_page"),
        (
            "<title>News</title><p>Please accept our cookies to continue reading.<p><a href=/ok>Agree</a>",
            "consent_page",
        ),
        (html([PASSWORD], title="Log In ‹ Zoo — WordPress"), "login_page"),
        (html([PASSWORD], title="Anmelden", around=MENU + "{}"), "login_page"),
        (
            html(["You must be logged in to see this page.", PASSWORD], title="Members", around=MENU + "{}"),
            "login_page",
        ),
        (html(["<input type=email> <button>Next</button>"], title="Sign in to your account"), "login_page"),
        (f"<title>Intranet</title>{PASSWORD}", "login_page"),
        (
            html(["Briefly unavailable for scheduled maintenance. Check back in a minute."], "Maintenance"),
            "maintenance",
        ),
        (html(["Unsere Website wird gerade gewartet."], title="Zoo"), "maintenance"),
        (html(["Die angeforderte Seite wurde leider nicht gefunden."], title="Zoo"), "soft_404"),
        (html([*prose(1), BANNER]), None),
        (html(["<img src=lion.png>", BANNER], title="Our lion"), None),
        (html(["Cookies are small files. We use them to count visits.", BANNER], title="Cookie policy"), None),
        (html(["Open daily."], title="Hours", around=f"{{}}<aside>Please log in. {PASSWORD}</aside>"), None),
        (html(["Open daily.", f"You must be logged in to post a comment. {PASSWORD}"], title="Hours"), None),
        (html(["Melde dich zum Ferienkurs an.", "<input type=email>"], title="Anmeldung"), None),
        (html(["Write to us. Please confirm you are human.", "<textarea></textarea>"], title="Contact"), None),
        (html(["A captcha asks you to prove that you are human."], title="What is a captcha?"), None),
        (html(["Wegen Wartungsarbeiten ist das Hallenbad am Montag geschlossen."], title="Wartungsarbeiten"), None),
        (html(["A poem about waiting."], title="Just a moment"), None),
        (html(prose(1, 8), title="Login", around="{}" + PASSWORD), None),
    ],
    ids=lambda value: value if value is None or len(value) < 20 else "page",
)
def test_walls_are_named_and_pages_that_resemble_them_are_spared(markup, kind):
    assert wall(markup) == kind


def test_a_challenge_is_told_from_another_refusal():
    assert is_challenge({"cf-mitigated": "challenge"}, b"")
    assert is_challenge({}, b"<html><title>Just a moment...</title>")
    assert not is_challenge({}, b"<html><title>403 Forbidden</title>")


@pytest.mark.parametrize("folder", ["pages", "pages-de"])
def test_no_real_page_is_taken_for_a_wall(corpus, folder):
    alarms = {}
    for line in (corpus / folder / "expected.jsonl").read_text().splitlines():
        case = json.loads(line)
        page = read_html(gzip.decompress((corpus / folder / case["file"]).read_bytes()), case["url"])
        if found := find_wall(page, page.html) or page.wall:
            alarms[case["url"]] = found
    assert alarms == {}
