"""Recognises the empty shell that a site serves when its scripts write all of the text."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kuhcrawl.model.extracted import Page

MAX_TEXT = 400  # A shell may hold a menu, a footer and a plea for JavaScript.
MAX_PLACEHOLDER = 40  # Such as "Loading ...".

# Where React, Vue, Angular, Svelte, Ember, docsify and their kin put their page.
_MOUNTS = (
    "#root, #app, #App, #__next, #__nuxt, #___gatsby, #svelte, #react-root, #app-root, #swagger-ui, app-root, redoc, "
    "[data-app], [ng-view], [ui-view], router-outlet"
)
_SCRIPTS = 'script[src], script[type="module"]'
_CONTENT = "a[href], img, frame, iframe, video, audio, form, object, embed"


def is_shell(page: Page, body: bytes) -> bool:
    """Only a page with little text is looked at, so it is cheap to parse it anew, with its scripts."""
    if len(page.text) > MAX_TEXT or page.refresh or page.bk:
        return False
    tree = LexborHTMLParser(body)
    if tree.body is None or not tree.css_first(_SCRIPTS):
        return False
    has_fallback = any("javascript" not in element.text().lower() for element in tree.css("noscript") if _text(element))
    tree.strip_tags(["script", "style", "noscript", "template", "svg"])
    places = [tree.body, *tree.css(_MOUNTS)]
    return not has_fallback and any(_is_empty(place, is_body=place is places[0]) for place in places)


def _is_empty(place: LexborNode, is_body: bool) -> bool:
    if is_body:
        return not _text(place) and not place.css_first(_CONTENT)
    return len(_text(place)) <= MAX_PLACEHOLDER and not place.css_first("h1, a[href]")


def _text(element: LexborNode) -> str:
    return " ".join(element.text().split())
