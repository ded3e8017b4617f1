"""Cuts the body of a page into blocks of text, and notes the elements that enclose them."""

from dataclasses import dataclass
from functools import cached_property

from selectolax.lexbor import LexborNode

from kuhcrawl.extract.page import code, elements
from kuhcrawl.extract.page.roles import (
    ASIDE,
    COMMENTS,
    CONCEALED,
    FOOTNOTE_MARK,
    FORMULA,
    HIDDEN,
    LINE_NUMBER,
    PLAIN,
    TAG_ROLES,
    role_of,
    shown_role,
)  # fmt: skip

MAX_BLOCKS = 50_000
LINE_BREAK = "\u2028"  # Stands for <br>; line ends in the source mean nothing.
HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_MAX_DEPTH = 200
_MAX_SEARCH_DEPTH = 50  # Searching inside each of many nested elements would take quadratic time.
_HELPER_CHARS = 200
_MARK_CHARS = 6

INLINE = frozenset((
    "a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins",
    "kbd", "mark", "nobr", "q", "rb", "ruby", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "time",
    "tt", "u", "var",
))  # fmt: skip
SKIPPED = frozenset((
    "-comment", "audio", "canvas", "embed", "iframe", "img", "input", "link", "meta", "noembed", "noframes",
    "object", "picture", "rp", "rt", "select", "template", "textarea", "title", "video", "wbr",
))  # fmt: skip
_SPECIAL = frozenset(("br", "button", "code", "math", "mjx-container", "noscript", "sup"))


@dataclass(slots=True, eq=False)
class Block:
    """A paragraph, a heading, a cell or another run of text that a browser would set on lines of its own."""

    text: str  # As in the source.
    size: int  # Characters, with runs of white space counted once.
    linked: int  # How many of them are in links.
    tag: str
    node: LexborNode  # The element that it stands in.
    role: int = PLAIN  # Set once the block is known not to be content.
    is_data: bool = False  # It is a cell in a table of data, and so it is content even if it is a link.


@dataclass(slots=True)
class Box:
    """An element, as the range of blocks in it."""

    start: int
    end: int
    role: int
    tag: str
    node: LexborNode


class Layout:
    """The blocks and boxes of a page, from one walk through its tree. This walk is the costliest part of reading."""

    def __init__(self, body: LexborNode) -> None:
        self.blocks: list[Block] = []
        self.boxes: list[Box] = []  # An element comes after those in it.
        self.hidden_in_sentences: list[tuple[int, str]] = []  # The role and text of each such element.
        self._parts: list[str] = []  # The text of the block that is being gathered.
        self._linked = 0
        self._in_data = False
        self.body = body
        self._box(body, "body", PLAIN, 0, False)

    @cached_property
    def _controlled_ids(self) -> set[str]:
        return elements.controlled_ids(self.body)

    def _walk(self, parent: LexborNode, box: LexborNode, depth: int, in_link: bool) -> None:
        """Gather the children of `parent`, which is the element `box` or an inline element in it."""
        parts = self._parts
        too_deep = depth > _MAX_DEPTH
        for node in parent.iter(include_text=True):
            tag = node.tag or ""
            if tag == "-text" or too_deep:
                text = node.text_content or node.text(separator=" ")
                if parts or not text.isspace():
                    parts.append(text)
                    if in_link:
                        self._linked += _size(text)
            elif not (tag in SKIPPED or (tag in _SPECIAL and self._read_special(node, tag, box, in_link))):
                attributes = node.attributes
                own_role = role_of(tag, attributes) if attributes else TAG_ROLES.get(tag, PLAIN)
                role = self._role_in_place(node, tag, own_role, box) if own_role else PLAIN
                if role == PLAIN and tag in INLINE:
                    href = attributes.get("href") if tag == "a" else None
                    if not href:
                        self._walk(node, box, depth + 1, in_link)
                    elif not (parts and href[0] == "#" and elements.is_footnote_mark(node, parts[-1])):
                        self._walk(node, box, depth + 1, in_link or elements.is_link(node, href, box))
                elif role is not None and len(self.blocks) < MAX_BLOCKS:
                    if parts:
                        self._end_block(box)
                    self._box(node, tag, role, depth + 1, in_link or tag == "a")

    def _read_special(self, node: LexborNode, tag: str, box: LexborNode, in_link: bool) -> bool:
        """Deal with an element that has a rule of its own. Returns False if it is to be walked like any other."""
        if tag == "br":
            self._parts.append(LINE_BREAK)
        elif tag == "button":
            if elements.is_question(node, box):
                self._parts.append(f" {node.text()} ")
        elif tag == "noscript":
            return not elements.is_content_for_no_script(node)
        elif tag == "sup":
            self._parts.append(elements.superscript(node, self._parts[-1] if self._parts else ""))
        elif tag == "code":  # The classes of a syntax highlighter, such as "comment", say nothing about the page.
            if elements.has_lines(node):
                return False
            self._parts.append(text := node.text())
            self._linked += len(text) * in_link
        else:
            self._parts.append(elements.formula(node))
        return True

    def _role_in_place(self, node: LexborNode, tag: str, role: int, box: LexborNode) -> int | None:
        """The role of an element in view of where it stands, or None if it has been dealt with here."""
        if role == FORMULA:
            self._parts.append(elements.formula(node))
            return None
        if role == FOOTNOTE_MARK:  # The same class may be on the footnote itself.
            return None if len(node.text().strip()) <= _MARK_CHARS else PLAIN
        if role == LINE_NUMBER:  # Layouts have a "gutter" too.
            return None if code.is_line_number(node) else PLAIN
        if role == HIDDEN and (elements.opens_on_click(node) or (node.id and node.id in self._controlled_ids)):
            role = shown_role(tag, node.attributes)
        if role < HIDDEN:
            # Within a sentence, a name or a date is part of the sentence.
            in_sentence = self._parts and tag in INLINE
            is_question = tag in ("a", "label") and elements.is_question(node, box)
            return PLAIN if in_sentence or is_question or self._in_data or tag == "pre" else role
        # A hidden helper must not cut its sentence into pieces that are too short to count as prose.
        if (self._parts or box.tag == "p") and (len(text := node.text()) < _HELPER_CHARS or node.css_first("math")):
            self.hidden_in_sentences.append((role, text[:_HELPER_CHARS]))
            return None
        return role

    def _box(self, node: LexborNode, tag: str, role: int, depth: int, in_link: bool) -> None:
        may_search = depth < _MAX_SEARCH_DEPTH
        if ASIDE <= role <= COMMENTS and may_search and self._take_whole(node, tag, role):
            return
        if role == CONCEALED and (not may_search or elements.has_styled_parts(node)):
            role = PLAIN  # Layouts set `font-size: 0` on an element, and undo it inside.
        start, was_in_data = len(self.blocks), self._in_data
        if tag == "pre":
            self._parts.append(code.text_of(node) if may_search else node.text())
        elif tag == "dt" and node.id and may_search and not elements.has_lines(node):  # A signature.
            self._parts.append(node.text())
        else:
            self._in_data = was_in_data or (tag == "table" and may_search and elements.is_data(node))
            self._walk(node, node, depth, in_link)
        if self._parts:
            self._end_block(node)
        self._in_data = was_in_data
        if len(self.blocks) > start:
            if ASIDE <= role < COMMENTS and self._is_code(start):
                role = PLAIN
            self.boxes.append(Box(start, len(self.blocks), role, tag, node))

    def _take_whole(self, node: LexborNode, tag: str, role: int) -> bool:
        """Menus hold most of a page's elements. What cannot be the content becomes one block without a walk."""
        text = node.text(separator=" ", strip=True, skip_empty=True)
        if len(text) >= 40 and node.css_first("h1" if role == COMMENTS else "h1, p, br, pre"):
            return False
        if role != COMMENTS and tag in ("div", "figure") and 8 < len(text) < 40 and node.css_first("pre"):
            return False
        if text.strip():
            self.blocks.append(Block(text, len(text), 0, tag, node, role))
        return True

    def _is_code(self, start: int) -> bool:
        """Whether the last blocks are mostly code. Its frame often has a name such as "code-toolbar"."""
        blocks = self.blocks[start : start + 20]
        code = sum(block.size for block in blocks if block.tag == "pre")
        return code > 0 and 2 * code > sum(block.size for block in self.blocks[start:])

    def _end_block(self, box: LexborNode) -> None:
        text = "".join(self._parts)
        if size := _size(text):
            self.blocks.append(Block(text, size, self._linked, box.tag or "", box, PLAIN, self._in_data))
        self._parts.clear()
        self._linked = 0


def _size(text: str) -> int:
    text = text.strip()
    if text.isprintable() and "  " not in text:  # Then there is no white space to collapse.
        return len(text)
    return len(" ".join(text.split(None, 10_000)))
