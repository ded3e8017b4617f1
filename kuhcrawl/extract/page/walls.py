"""Recognises what a site shows in place of the page that was asked for.

Many real pages have a cookie banner, a login box or a captcha, and some are about these things. So each rule asks for
a page that says little else. The phrases are model-labelled.
"""

import re
from collections.abc import Mapping

from kuhcrawl.extract.page.markup import text_of
from kuhcrawl.extract.page.parsed import ParsedPage
from kuhcrawl.model.extracted import Page

_MAX_CHARS = 1500  # A page with more text is no wall.
_MAX_CONSENT_CHARS = 5000  # Consent pages are wordier.
_FEW_LINKS = 10

# Only the challenge pages of the common protection services have these in their source.
_CHALLENGE_SOURCE = re.compile(
    rb"_cf_chl_opt|cf-browser-verification|captcha-delivery\.com|id=\"px-captcha|id=\"anubis_challenge|AwsWafIntegration"
    rb"|/\.well-known/(?:sgcaptcha|ddos-guard/js-challenge)|Incapsula incident ID|sucuri_cloudproxy_js"
)
_CHALLENGE_HEADING = re.compile(
    r"(?:just a moment|one moment,? please|(?:nur )?einen moment(?:,? bitte)?|un (?:instant|momento)|please wait)"
    r"(?:\.\.\.|…)"
    r"|attention required|ddos-guard|pardon our interruption|(?:bot|human|browser|robot) (?:check|verification)"
    r"|are you (?:a )?(?:human|robot)|robot or human|vercel security checkpoint"
    r"|access to this page has been denied"
)
_CHALLENGE_TEXT = re.compile(
    r"checking (?:your browser|if the site connection is secure)|enable javascript and cookies to continue"
    r"|(?:verify|verifying|confirm|prove|making sure|make sure)(?: that)? you(?: are|.re)"
    r" (?:(?:a )?human|not a (?:ro)?bot)"
    r"|unusual traffic from your|complete the (?:security check|captcha) to (?:access|continue)"
    r"|request is being verified"
    r"|dass (?:sie|du) (?:ein mensch|kein (?:roboter|bot)) (?:sind|bist)|(?:ihr|dein) browser wird (?:über|ge)prüft"
    r"|vérifi\w+ que vous (?:êtes (?:un )?humain|n.êtes pas un robot)|(?:eres|es) (?:un ser )?humano|non sei un robot"
    r"|dat (?:u|je) (?:een mens|geen robot) bent|(?:at|att) du (?:er et menneske|är en människa|ikke er en robot)"
    r"|что вы не робот"
)
_CONSENT_HEADING = re.compile(
    r"(?:before you continue|bevor (?:sie|du) .*(?:fortf[aä]hr|weitergeh)\w+|avant (?:de continuer|d.accéder)"
    r"|antes de (?:continuar|ir a)|prima di continuare|voordat (?:je|u) verdergaat|innan du fortsätter"
    r"|før du fort[sæe]+tter|ennen kuin jatkat).*"
    r"|(?:cookie|privacy)[- ]?(?:consent|wall|gate|muur|zustimmung|einwilligung)|consent(?: required)?"
    r"|(?:zustimmung|einwilligung)(?: erforderlich)?|we (?:value|care about|respect) your privacy"
    r"|your privacy choices|(?:we use|this (?:web)?site uses) cookies|wir (?:verwenden|nutzen) cookies"
    r"|wir (?:schätzen|respektieren) (?:ihre|deine) privatsphäre|cookies (?:zustimmen|akzeptieren)"
)
_CONSENT_SUBJECT = re.compile(r"cookie|tracking|personal data|personenbezogen|eväste")
_CONSENT_CONDITION = re.compile(
    r"(?:accept|agree|consent).{0,80}to (?:continue|access|proceed|read on)"
    r"|to (?:continue|access|proceed).{0,80}(?:accept|agree|consent)"
    r"|um .{0,60}(?:fortzufahren|weiterzulesen).{0,80}(?:stimm|akzeptier|einwillig)"
    r"|(?:stimm|akzeptier).{0,80}um (?:fortzufahren|weiterzulesen)|mit werbung (?:und tracking )?(?:weiter)?lesen"
)
_ACCEPT = re.compile(
    r"accept|agree|allow|consent|akzeptier|zustimm|stimme|einverstanden|einwillig|acept|accett|akkoord|godk|godta|hyväksy"
)
_LOGIN_HEADING = re.compile(
    r"(?:please |member |user |customer |kunden-?)?(?:log ?-?(?:in|on)|sign[ -]?in)(?: (?:to|required)\b.*)?"
)
# These words also mean other things, such as signing up for a course, so they count only above a password field.
_PASSWORD_HEADING = re.compile(
    r"(?:\w+ )?(?:anmeld(?:en|ung)|einloggen|login|log in|sign in)(?: \w+){0,3}|connexion|se connecter|iniciar sesión"
    r"|accedi|inloggen|logg?a? inn?d?|kirjaudu(?: sisään)?|вход|войти|(?:protected|geschützt):.*"
    r"|(?:authentication|password) required"
)
_LOGIN_DEMAND = re.compile(
    r"(?:please|must|need to|have to) (?:be )?(?:log(?:ged)?|sign(?:ed)?) ?in\b(?! to (?:post|comment|reply|leave))"
    r"|(?:log|sign) ?in to (?:continue|view|see|access|read)|is password.protected|ist passwortgeschützt"
    r"|melde(?:n sie sich| dich)(?: \w+)? an\b(?!.{0,40}komment)"
)
_OUT_OF_SERVICE = re.compile(
    r"\b(?:(?:web)?site|server|we)(?: is| are|.re)(?: currently| temporarily)?"
    r" (?:down for|under(?:going)?|in|performing)"
    r"(?: \w+)? maintenance|unavailable (?:for|due to) (?:scheduled )?maintenance"
    r"|(?:webseite|website|seite|internetauftritt) (?:wird|ist|befindet sich)"
    r" (?:gerade|derzeit|zur ?zeit|momentan|aktuell)"
    r"(?: \w+){0,2} (?:gewartet|wartungs)"
    r"|wartungsarbeiten ist (?:die|diese|unsere) (?:webseite|website|seite) (?!am|vom)"
    r"|site (?:est )?(?:actuellement )?en maintenance|sitio (?:está )?en mantenimiento|sito (?:è )?in manutenzione"
)
_OUT_OF_SERVICE_HEADING = re.compile(
    r"(?:(?:web)?site )?(?:down for|under) maintenance|maintenance mode|wartungsmodus|account suspended"
    r"|error establishing a database connection|fehler beim aufbau einer datenbankverbindung"
    r"|(?:503 )?service (?:temporarily )?unavailable"
)
# What PHP prints when a script dies, often with the status 200.
_CRASH = re.compile(r"(?:php )?(?:fatal|parse) error ?:.* on line \d+")
_EXPLAINS = re.compile(r"(?:how|why|what|wie|warum|was|wieso)\b|.*\b(?:fix|means?|beheben|bedeutet|explained)\b")


def find_wall(page: Page, html: ParsedPage) -> str | None:
    """`bot_check`, `consent_page`, `login_page`, `maintenance`, or None."""
    if len(page.text) > _MAX_CONSENT_CHARS or _EXPLAINS.match(page.title.lower()):
        return None
    text = " ".join(page.text.lower().split())
    headings = _headings(page, html)
    if len(text) <= _MAX_CHARS:
        if _is_bot_check(page, html, headings, text):
            return "bot_check"
        if _is_login_page(page, html, headings, text):
            return "login_page"
        if len(text) < 600 and (_any_is(_OUT_OF_SERVICE_HEADING, headings) or _OUT_OF_SERVICE.search(text)):
            return "maintenance"
        if not page.title and _CRASH.search(text):
            return "maintenance"
    return "consent_page" if _is_consent_page(page, html, headings, text) else None


def is_challenge(headers: Mapping[str, str], body: bytes) -> bool:
    """Whether an answer with an error status is a bot check."""
    if headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in headers:
        return True
    start = body[:100_000]
    words = start.decode("utf-8", "replace").lower()
    return bool(_CHALLENGE_SOURCE.search(start) or "<title>just a moment" in words or _CHALLENGE_TEXT.search(words))


def _is_bot_check(page: Page, html: ParsedPage, headings: list[str], text: str) -> bool:
    if len(page.links) > _FEW_LINKS or html.tree.css_first("textarea:not([name*=captcha])"):
        return False  # A challenge has no menu, and a contact form may well have a captcha.
    if len(text) < 600 and (_any_is(_CHALLENGE_HEADING, headings) or _CHALLENGE_SOURCE.search(html.tree.raw_html)):
        return True
    opening = text if len(text) < 600 else text[:150]
    return _CHALLENGE_TEXT.search(f"{page.title.lower()} {opening}") is not None


def _is_login_page(page: Page, html: ParsedPage, headings: list[str], text: str) -> bool:
    fields = html.tree.css("input[type=password i]")
    if not fields:  # Some sites ask for the name first.
        asks_for_name = len(text) < 500 and _any_is(_LOGIN_HEADING, headings)
        return asks_for_name and html.tree.css_first("input[type=email i], input[name*=user i]") is not None
    if _any_is(_LOGIN_HEADING, headings):
        return True
    in_margin = html.tree.css(":is(aside, nav, header, footer, dialog, .sidebar, #sidebar, .modal) [type=password i]")
    if len(in_margin) >= len(fields):
        return False
    if _any_is(_PASSWORD_HEADING, headings) or (len(text) < 400 and _LOGIN_DEMAND.search(text)):
        return True
    return len(text) < 100 and len(page.links) <= _FEW_LINKS and html.tree.css_first("h1") is None


def _is_consent_page(page: Page, html: ParsedPage, headings: list[str], text: str) -> bool:
    announced = _any_is(_CONSENT_HEADING, headings)
    if not announced:
        if len(page.links) > _FEW_LINKS:
            return False
        # Under another heading it must be the whole text that makes consent a condition.
        lines = page.text.lower().split("\n")
        on_subject = sum(len(line) for line in lines if _CONSENT_SUBJECT.search(line) or _ACCEPT.search(line))
        if on_subject < 0.7 * len(text) or not _CONSENT_CONDITION.search(text):
            return False
    if not _CONSENT_SUBJECT.search(text_of(html.tree.body, 4 * _MAX_CONSENT_CHARS).lower()):
        return False
    controls = html.tree.css("button, input[type=submit i], input[type=button i], a")[:200]
    labels = (text_of(control, 60) or control.attributes.get("value") or "" for control in controls)
    return any(_ACCEPT.search(label.lower()) for label in labels)


def _headings(page: Page, html: ParsedPage) -> list[str]:
    """The parts of the title, and the headline if there is just one."""
    headlines = html.tree.tags("h1")
    titles = [page.title, html.title_tag, text_of(headlines[0], 200) if len(headlines) == 1 else ""]
    parts = (part for title in titles for part in re.split(r" [-–—|·‹›»:]+ ", title.lower()))
    return [part.strip(" !?") for part in parts if part]


def _any_is(pattern: re.Pattern[str], headings: list[str]) -> bool:
    return any(pattern.fullmatch(heading) for heading in headings)
