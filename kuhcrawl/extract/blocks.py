"""Cuts the body of a page into blocks of text, and notes which elements enclose them and what those are called."""

import re
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache

from selectolax.lexbor import LexborNode

_MAX_DEPTH = 200
MAX_BLOCKS = 50_000


class Role(IntEnum):
    """What an element's tag, class or style says about the text in it."""

    NONE = 0
    CONTENT = 1
    CLUTTER = 2  # Unless it turns out to hold the content: `has-sidebar` wraps whole pages.
    COMMENTS = 3
    HIDDEN = 4  # Until a script shows it, as with tabs and menus.
    CONCEALED = 5  # In a way that only serves to deceive.


@dataclass(slots=True)
class Block:
    text: str  # As in the source.
    size: int  # Characters, runs of white space counted once.
    linked: int  # How many of them are in links.
    tag: str
    role: Role = Role.NONE


@dataclass(slots=True)
class Box:
    """An element, as the range of blocks in it."""

    start: int
    end: int
    role: Role
    tag: str


_INLINE = frozenset(
    [
        "a",
        "abbr",
        "acronym",
        "b",
        "bdi",
        "bdo",
        "big",
        "cite",
        "code",
        "data",
        "del",
        "dfn",
        "em",
        "font",
        "i",
        "ins",
        "kbd",
        "mark",
        "nobr",
        "q",
        "s",
        "samp",
        "small",
        "span",
        "strike",
        "strong",
        "sub",
        "sup",
        "time",
        "tt",
        "u",
        "var",
        "wbr",
        "ruby",
        "rb",
    ]
)
_SKIPPED = frozenset(
    [
        "-comment",
        "img",
        "input",
        "hr",
        "meta",
        "link",
        "select",
        "button",
        "textarea",
        "iframe",
        "object",
        "embed",
        "video",
        "audio",
        "canvas",
        "map",
        "picture",
        "source",
        "title",
        "template",
        "noscript",
        "rt",
        "rp",
    ]
)
_TAG_ROLES = dict.fromkeys(["nav", "aside", "footer", "menu", "dialog", "figcaption", "label", "form"], Role.CLUTTER)
_TAG_ROLES |= {"main": Role.CONTENT}
_ARIA_CLUTTER = frozenset(
    ["navigation", "banner", "complementary", "contentinfo", "dialog", "alertdialog", "search", "menu", "toolbar"]
)
_CLUTTER = re.compile(
    r"\b(?:ads?|adv|advert\w*|werbung|anzeige|banner|sponsor\w*|promo\w*|outbrain|taboola|nav|navi|\w*navigation|navbar"
    r"|subnav|\w*menue?|breadcrumbs?|pager|pagination|\w*sidebar\w*|aside|rail|widget|\w*footer|foot|masthead|toolbar"
    r"|shar(?:e|ing|iff)\w*|social\w*|follow|newsletter\w*|subscri\w+|signup|login|cookies?\w*|consent|gdpr|modal|popup"
    r"|overlay|related\w*|recommend\w*|popular|trending|teasers?|more|next|prev|previous|tags|tagcloud|categories|meta"
    r"|metadata|postmeta\w*|byline|author\w*|autor\w*|bio|date|timestamp|\w*caption\w*|credits?|copyright|disclaimer|gallery|slideshow"
    r"|carousel|skip|sr only|screen reader|visually ?hidden|noprint|print|btn|button|cta|search|rating|headerlink|editsection)\b"
)
_COMMENTS = re.compile(r"\b(?:comments?|comment(?:list|form)|kommentare?|disqus|respond|replies)\b")
_CONTENT = re.compile(r"\b(?:(?:article|entry|post|story|news|blog) ?(?:body|content|text)|main content|body ?text)$")
_DESCRIPTIVE = re.compile(r"(?:tag|category|has|with|no|is|js|format|type|topic|section|post_tag)[-_]")
_HIDDEN = re.compile(r"display:none|visibility:hidden")
_CONCEALED = re.compile(
    r"font-size:[01](?:px|pt)?(?:[;!]|$)|(?:left|top|indent):-\d{4}|(?<![\w-])(?:opacity:0(?:[;!]|$)|color:transparent)"
    r"|(?<![\w-])(?:height|width):[01](?:px)?;.*overflow:hidden|overflow:hidden.*;(?:height|width):[01](?:px)?(?:;|$)"
)


@dataclass(slots=True)
class Layout:
    blocks: list[Block] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)  # An element comes after those in it.


def read_layout(body: LexborNode) -> Layout:
    layout = Layout()
    blocks, boxes = layout.blocks, layout.boxes
    parts: list[str] = []
    links: list[str] = []

    def flush(tag: str) -> None:
        text = "".join(parts)
        parts.clear()
        if size := len(" ".join(text.split())):
            blocks.append(Block(text, size, len(" ".join("".join(links).split())) if links else 0, tag))
        links.clear()

    def walk(parent: LexborNode, within: str, depth: int, in_link: bool) -> None:
        for node in parent.iter(include_text=True):
            tag = node.tag or ""
            if tag == "-text" or (depth > _MAX_DEPTH and tag not in _SKIPPED):
                text = node.text_content or node.text(separator=" ")
                if parts or not text.isspace():
                    parts.append(text)
                    if in_link:
                        links.append(text)
            elif tag == "br":
                parts.append("\u2028")
            elif tag not in _SKIPPED and len(blocks) < MAX_BLOCKS:
                enter(node, tag, within, depth + 1, in_link)

    def enter(node: LexborNode, tag: str, within: str, depth: int, in_link: bool) -> None:
        attributes = node.attributes
        role = _role(tag, attributes) if attributes else _TAG_ROLES.get(tag, Role.NONE)
        if tag in _INLINE and (not role or (parts and role is Role.CLUTTER)):
            walk(node, within, depth, in_link or (tag == "a" and "href" in attributes))
            return
        if parts:
            flush(within)
        start = len(blocks)
        walk(node, tag, depth, in_link or tag == "a")
        if parts:
            flush(tag)
        if len(blocks) > start:
            boxes.append(Box(start, len(blocks), role, tag))

    walk(body, "body", 0, False)
    flush("body")
    boxes.append(Box(0, len(blocks), Role.NONE, "body"))
    return layout


def _role(tag: str, attributes: dict[str, str | None]) -> Role:
    if (style := attributes.get("style")) and (role := _style_role(style[:500])):
        return role
    if "hidden" in attributes:
        return Role.HIDDEN
    if tag in _TAG_ROLES:
        return _TAG_ROLES[tag]
    if aria := attributes.get("role"):
        if aria in _ARIA_CLUTTER:
            return Role.CLUTTER
        if aria == "main":
            return Role.CONTENT
    if attributes.get("itemprop") == "articleBody":
        return Role.CONTENT
    names, identifier = attributes.get("class"), attributes.get("id")
    role = _names_role(names[:300]) if names else Role.NONE
    return (
        max(role, _names_role(identifier[:100])) if identifier and tag in ("div", "ul", "ol", "td", "table") else role
    )


@lru_cache(maxsize=2000)
def _style_role(style: str) -> Role:
    style = "".join(style.lower().split())
    return Role.HIDDEN if _HIDDEN.search(style) else Role.CONCEALED if _CONCEALED.search(style) else Role.NONE


@lru_cache(maxsize=10_000)
def _names_role(names: str) -> Role:
    roles = set(map(_name_role, names.split()))
    return Role.CONTENT if Role.CONTENT in roles else max(roles, default=Role.NONE)


@lru_cache(maxsize=20_000)
def _name_role(name: str) -> Role:
    if _DESCRIPTIVE.match(name):
        return Role.NONE
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
    if _COMMENTS.search(words):
        return Role.COMMENTS
    if _CLUTTER.search(words):
        return Role.CLUTTER
    return Role.CONTENT if _CONTENT.search(words) else Role.HIDDEN if words in ("hidden", "hide") else Role.NONE
