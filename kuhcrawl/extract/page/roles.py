"""What an element's tag, class or style says about the text in it. A higher role overrides a lower one."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

PLAIN = 0
CONTENT = 1
ASIDE = 2  # This and the higher ones are set aside, unless they hold the content: `sidebar-layout` wraps whole pages.
CLUTTER = 3
COMMENTS = 4
HIDDEN = 5  # Perhaps until a script shows it, as with tabs and menus.
CONCEALED = 6  # Invisible by a trick: off the screen, tiny, or in the colour of its background.
FORMULA = 7  # This and the higher ones are parts of a line, which the walk through the page deals with at once.
FOOTNOTE_MARK = 8
LINE_NUMBER = 9

LINE_NUMBER_NAMES = frozenset((
    "linenos", "lineno", "linenumber", "line-number", "line-numbers-rows", "ln", "lnt", "gutter", "rouge-gutter",
    "hljs-ln-numbers", "blob-num", "react-syntax-highlighter-line-number",
))  # fmt: skip

TAG_ROLES = dict.fromkeys(("nav", "footer", "menu", "dialog", "figcaption", "label", "form"), CLUTTER)
TAG_ROLES |= {"aside": ASIDE, "main": CONTENT}
_ARIA_ROLES = dict.fromkeys(("navigation", "banner", "complementary", "contentinfo", "dialog", "search"), CLUTTER)
_ARIA_ROLES |= {"main": CONTENT, "doc-noteref": FOOTNOTE_MARK}
_NAMED_ROLES = dict.fromkeys(("katex", "MathJax", "MathJax_CHTML", "MathJax_SVG", "mwe-math-element"), FORMULA)
_NAMED_ROLES |= dict.fromkeys(("footnote-ref", "footnote-reference", "footnote", "noteref"), FOOTNOTE_MARK)
_NAMED_ROLES |= dict.fromkeys(LINE_NUMBER_NAMES, LINE_NUMBER)
_TELLING = frozenset(("style", "hidden", "role", "itemprop", "id"))
_CLUTTER = re.compile(
    r"\b(?:ads?|adv|advert\w*|werbung|anzeige|banner|sponsor\w*|promo\w*|outbrain|taboola|affiliate|navi?|\w*navigation"
    r"|navbar|\w*nav|\w*menue?|breadcrumbs?|pager|pagination|\w*sidebar\w*|aside|rail|widget|\w*footer|foot|masthead"
    r"|toolbar|shar(?:e|ing|iff)\w*|social\w*|follow|newsletter\w*|subscri\w+|signup|login|cookies?\w*|consent|gdpr"
    r"|modal|popup|overlay|related\w*|recommend\w*|popular|trending|teasers?|more|next|prev|previous|tags|tagcloud"
    r"|categories|meta|metadata|postmeta\w*|byline|author\w*|autor\w*|bio|date|timestamp|\w*caption\w*|credits?"
    r"|copyright|disclaimer|gallery|slideshow|carousel|skip|sr only|screen reader|visually ?hidden|noprint|print|btn"
    r"|button|cta|search|rating|headerlink|editsection)\b"
)
_WORD_IN_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_COMMENTS = re.compile(r"\b(?:comments?|comment(?:list|form)|kommentare?|disqus|respond|replies)\b")
_CONTENT = re.compile(r"\b(?:(?:article|entry|post|story|news|blog) ?(?:body|content|text)|main content|body ?text)$")
_DESCRIPTIVE = re.compile(
    r"(?:tag|category|has|with|no|is|js|format|type|topic|section|post_tag|code)[-_]|elementor-widget"
)
_PART_OF_A_MANUAL = re.compile(
    r"(?:ref|simple)?sect\d?|(?:sub)*section(?: level\d|-level-extent)?"
    r"|chapter|appendix|refentry|table|example|footnote"
)
_HIDDEN = re.compile(r"display:none|visibility:hidden|opacity:0(?:[;!]|$)|(?:^|;)height:[01](?:px)?;.*overflow:hidden")
_CONCEALED = re.compile(
    r"font-size:[01](?:px|pt)?(?:[;!]|$)|(?:left|top|indent):-(?:\d{4}|999)|(?:^|;)color:transparent"
    r"|^(?=.*(?:^|;)color:([^;]+)(?:;|$)).*background(?:-color)?:\1(?:;|$)"
)
_STYLE_RULE = re.compile(r"(?:^|(?<=\}))\s*+([a-z]*[.#][A-Za-z][\w-]*)\s*\{([^{}]*)\}", re.ASCII)


def inline_styles(tree: LexborHTMLParser, sheets: list[LexborNode]) -> None:
    """Write onto elements what a simple page's style sheet and background mean for them, so that `role_of` sees it."""
    if len(sheets) <= 2 and len(sheet := "".join(node.text() for node in sheets)) < 3000:
        for selector, rules in _STYLE_RULE.findall(sheet.partition("@media")[0]):
            if _style_role(rules) or _style_role(f"{rules};background:white"):
                for node in tree.css(selector)[:100]:
                    node.attrs["style"] = rules
    html = tree.raw_html.lower() if len(tree.raw_html) < 30_000 else b""
    if b"color" in html and b"stylesheet" not in html:
        backgrounds = re.findall(rb"(?:bgcolor|background(?:-\w+)?)\s*[:=][\s'\"]*([#\w]+)", html) or [b"white"]
        if len(backgrounds) == 1 and (backgrounds[0] == b"white" or re.search(rb"body[^<>}]*(?:bgc|backg)", html)):
            for node in tree.css("font[color], [style*=color i]")[:100]:
                style = node.attrs.get("style") or f"color:{node.attrs.get('color')}"
                node.attrs["style"] = f"{style};background:{backgrounds[0].decode()}"


def role_of(tag: str, attributes: dict[str, str | None]) -> int:
    if _TELLING.isdisjoint(attributes):  # As with most elements, only the tag and the class are left to tell.
        return TAG_ROLES.get(tag) or (_names_role(names[:300]) if (names := attributes.get("class")) else PLAIN)
    if (style := attributes.get("style")) and (role := _style_role(style[:500])):
        return role
    if "hidden" in attributes:
        return HIDDEN
    return _described_role(tag, attributes)


def shown_role(tag: str, attributes: dict[str, str | None]) -> int:
    """The role that a hidden element has once it is shown."""
    role = _described_role(tag, attributes)
    return PLAIN if role >= HIDDEN else role


def _described_role(tag: str, attributes: dict[str, str | None]) -> int:
    if role := TAG_ROLES.get(tag) or _ARIA_ROLES.get(attributes.get("role") or "", PLAIN):
        return role
    if attributes.get("itemprop") == "articleBody":
        return CONTENT
    role = _names_role(names[:300]) if (names := attributes.get("class")) else PLAIN
    # Sections and headings take their id from their subject, which may well be "search" or "cookies".
    identifier = attributes.get("id") if tag in ("div", "ul", "ol", "td", "table") else None
    if identifier and not (names and _PART_OF_A_MANUAL.fullmatch(names)):
        return max(role, _name_role(identifier[:100]))
    return role


@lru_cache(maxsize=2000)
def _style_role(style: str) -> int:
    style = re.sub(r"\bwhite\b|#ffffff", "#fff", "".join(style.lower().split()))
    return HIDDEN if _HIDDEN.search(style) else CONCEALED if _CONCEALED.search(style) else PLAIN


@lru_cache(maxsize=10_000)
def _names_role(names: str) -> int:
    roles = set(map(_name_role, names.split()))
    return CONTENT if CONTENT in roles else max(roles, default=PLAIN)


@lru_cache(maxsize=20_000)
def _name_role(name: str) -> int:
    if name in _NAMED_ROLES:
        return _NAMED_ROLES[name]
    if _DESCRIPTIVE.match(name):
        return PLAIN
    words = " ".join(_WORD_IN_NAME.findall(name)).lower()
    return _words_role(words)


@lru_cache(maxsize=20_000)  # Many names differ only in a number.
def _words_role(words: str) -> int:
    if _COMMENTS.search(words):
        return COMMENTS
    if _CLUTTER.search(words):
        return ASIDE if words in ("sidebar", "aside") else CLUTTER
    return CONTENT if _CONTENT.search(words) else HIDDEN if words in ("hidden", "hide") else PLAIN
