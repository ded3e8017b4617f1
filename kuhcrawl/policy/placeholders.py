"""Recognises the walls that have no page behind them. The phrases are model-labelled."""

import re

from kuhcrawl.model.extracted import Page

_NOT_FOUND = re.compile(
    r"(?:page|file|document|article|content|product|url|resource)\b.{0,50}(?:not (?:be )?found|n.t be found|not exist"
    r"|n.t exist|no longer (?:exists|available))"
    r"|(?:n.t|not|unable to) (?:seem to )?find (?:th(?:e|at|is) (?:\w+ )?(?:page|file|article|url|one)|what you)"
    r"|(?:seite|datei|dokument|artikel|inhalt)\b.{0,60}(?:nicht (?:mehr )?(?:gefunden|verfügbar|vorhanden)"
    r"|existiert (?:leider )?nicht|gibt es (?:leider )?nicht)|sid(?:en?|an)\b.{0,40}(?:ikke"
    r"|inte) (?:fundet|funnet|finde|finne|hitta)"
    r"|sid(?:en?|an)\b.{0,40}(?:findes|finnes|finns|hittades) (?:ikke|inte)|fant ikke siden|sivua ei (?:löy|ole)"
    r"|pagina\b.{0,40}(?:niet gevonden|bestaat niet|non trovata|non esiste)|page\b.{0,40}(?:introuvable|non trouvée"
    r"|n.existe p)|página\b.{0,40}no (?:encontrada|existe|se encuentra)|страница\b.{0,30}не (?:найдена|существует)"
)
_CONDITION = re.compile(
    "javascript|cookie|consent|zustimmung|einwilligung|flash|browser"
)  # Under which a page is there.
_ERROR_TITLE = re.compile(
    r"\W*(?:(?:oops|sorry|ups|hoppla|http|error|fehler|fejl|feil|fel|virhe|fout|erreur|errore|ошибка|404|410|not found"
    r"|nothing found|nichts? gefunden)\W*)+"
)
_PARKED = re.compile(
    r"(?:\b(?:this|the) domain(?: name)?(?: \S+)?|\w\.[a-z]{2,12}) (?:is|may be|might be|has|has been)"
    r" (?:for sale|available for (?:sale|purchase)|parked|expired|(?:recently "
    r"|just )?(?:been )?registered (?:at|with|by))"
    r"|(?:buy|purchase|get) this domain|^domain (?:name )?(?:for sale|parking)|(?:page|domain) is parked"
    r"|parked (?:free|domain)"
    r"|domain\b.{0,40}(?:zum verkauf|zu verkaufen|geparkt|te koop|geparkeerd)"
    r"|domain(?: \S+){0,2} (?:kaufen|erwerben)"
    r"|hier entsteht (?:in kürze )?eine neue (?:internetpräsenz|webseite|website|homepage)"
    r"|dom(?:æ|e|ä)ne?[tn]?\b.{0,30}(?:til salgs?|till salu|parker(?:et|t|ad))|verkkotunnus\b.{0,30}myynnissä"
    r"|domaine\b.{0,30}(?:à vendre|en vente)|dominio\b.{0,30}(?:en venta|a la venta|in vendita)"
    r"|домен\b.{0,30}прода[её]тся"
)


def placeholder(page: Page, statements: list[str]) -> str | None:
    """`soft_404`, `parked_domain`, or None. `statements` are the main text without its lists of links."""
    size = min(len(page.text), sum(len(text.strip()) for text in statements))
    if size >= 4000:
        return None
    lines = [page.title.lower(), *(" ".join(text[:1000].lower().split()) for text in statements[:30])]
    if _says_not_found(lines, size):
        return "soft_404"
    if size < 1000 and any(_PARKED.search(line) for line in (lines if size < 600 else lines[:2])):
        return "parked_domain"
    return None


def _says_not_found(lines: list[str], size: int) -> bool:
    """The title or the headline says so, and little else; a page about such errors says more."""
    headings = [part for line in lines[:2] if len(line) < 100 for part in re.split(r" [-–|] ", line)[:2]]
    if size < 1000 and any(re.search("404|found|gefunden", each) and _ERROR_TITLE.fullmatch(each) for each in headings):
        return True
    if re.search(r"^(?:how|why|what|wie|warum|was)\b|\b(?:fix|means?|beheben|bedeutet)\b", lines[0]):
        return False
    telling = (line for line in (lines if size < 300 else headings) if size < 1000 or len(line) < 30)
    return any(_NOT_FOUND.search(line) and not _CONDITION.search(line) for line in telling)
