"""Writes the chosen blocks of a page as HTML that has only what Markdown can say."""

import re
from html import escape
from itertools import accumulate, groupby

from selectolax.lexbor import LexborNode

from kuhcrawl import urls
from kuhcrawl.extract.clean import clean, clean_code, without_invisible
from kuhcrawl.extract.markdown import tables
from kuhcrawl.extract.page import code, elements
from kuhcrawl.extract.page.blocks import HEADINGS, INLINE, SKIPPED, Block, Layout
from kuhcrawl.extract.page.roles import ASIDE, CONCEALED, FORMULA, HIDDEN, role_of

ESCAPE = "\ue000"  # Stands for a backslash that the converter must not double. Cleaned text has no such character.

_MAX_DEPTH = 100  # Below it, elements give only their text.
_CODE = frozenset(("code", "kbd", "samp", "tt"))
_SAME = HEADINGS | {"p", "blockquote", "ul", "li"}
_EMPHASES = {"em": "em", "i": "em", "strong": "strong", "b": "strong", "del": "del", "s": "del"}
# What Markdown would take for its own. The converter would also escape each "=", and the "_" in each snake_case name.
_MARKUP = re.compile(r"[`*]|(?<![^\W_])_|_(?![^\W_])|<(?![\s\d=])|&(?=#?\w+;)|~(?=~)|(?<=\])[(:]")


def simple_html(layout: Layout, blocks: list[Block], base: str) -> str:
    return _Simplifier(layout, blocks, base).element(layout.body, 0)


class _Simplifier:
    """It walks the tree as the layout did, and keeps count of the blocks to know which text it has before it."""

    def __init__(self, layout: Layout, blocks: list[Block], base: str) -> None:
        self._base = base
        self._blocks = layout.blocks
        self._is_chosen = _chosen_runs(layout, set(blocks))
        self._chosen_before = [0, *accumulate(self._is_chosen)]
        # The range of blocks in each element that has any.
        self._ranges = {block.node.mem_id: (number, number + 1) for number, block in enumerate(layout.blocks)}
        self._ranges |= {box.node.mem_id: (box.start, box.end) for box in layout.boxes}
        self._box = layout.body  # The innermost of those elements that the walk is in.
        self._next = 0  # The number of the block that it is in, or that comes next.
        self._in_cell = False

    def element(self, node: LexborNode, depth: int) -> str:
        tag = node.tag or ""
        role = role_of(tag, node.attributes)
        if node.mem_id not in self._ranges:
            is_clutter = ASIDE <= role < HIDDEN and tag not in INLINE and tag != "img"
            return "" if is_clutter or role in (HIDDEN, CONCEALED) else self._write(node, tag, role, depth)
        start, end = self._ranges[node.mem_id]
        around, self._box, self._next = self._box, node, start
        html = self._write(node, tag, role, depth) if self._chosen_before[end] > self._chosen_before[start] else ""
        self._box, self._next = around, end
        return html

    @property
    def _wants_text(self) -> bool:
        is_in_block = self._next < len(self._blocks) and self._blocks[self._next].node.mem_id == self._box.mem_id
        return is_in_block and self._is_chosen[self._next]

    def _write(self, node: LexborNode, tag: str, role: int, depth: int) -> str:
        if tag in ("img", "hr", "picture"):
            follows_text = self._next > 0 and self._is_chosen[self._next - 1]
            return self._picture(node, tag) if follows_text or self._wants_text else ""
        if tag in SKIPPED or _is_control(node, tag):
            return ""
        if role == FORMULA or tag in ("math", "mjx-container"):
            return self._text(elements.formula(node)) if self._wants_text else ""
        if tag in INLINE or tag == "br":
            return self._inline(node, tag, depth)
        return self._block(node, tag, depth)

    def _children(self, parent: LexborNode, depth: int) -> str:
        if depth > _MAX_DEPTH:
            return self._text(parent.text(separator=" "))
        pieces = []
        for node in parent.iter(include_text=True):
            if node.is_element_node:
                pieces.append(self.element(node, depth + 1))
            elif node.is_text_node and self._wants_text:
                pieces.append(self._text(node.text_content or ""))
        return "".join(pieces)

    def _text(self, text: str) -> str:
        words = clean(text)
        if not words:
            return " " if text.isspace() else ""
        words = _MARKUP.sub(rf"{ESCAPE}\g<0>", words)
        return " " * text[0].isspace() + escape(words) + " " * text[-1].isspace()

    def _inline(self, node: LexborNode, tag: str, depth: int) -> str:
        if tag == "br":
            return "<br>" if self._wants_text else ""
        if tag in _CODE and self._wants_text and not node.css_first("pre"):
            return self._code_block(node) if elements.has_lines(node) else _code_span(node.text())
        inner = self._children(node, depth)
        if not inner.strip() or "<div>" in inner or "<p>" in inner:
            return inner
        if tag == "a" and not _is_back_link(node) and (address := self._address(node.attrs.get("href"))):
            return f'<a href="{escape(address)}">{inner}</a>'
        if tag == "sup" and not node.css_first("a"):
            return f"^{inner}"
        name = _EMPHASES.get(tag)
        return f"<{name}>{inner}</{name}>" if name and _can_be_emphasised(node, inner) else inner

    def _block(self, node: LexborNode, tag: str, depth: int) -> str:
        if tag == "pre":
            return self._code_block(node) if self._wants_text else ""
        if tag == "table" and not self._in_cell and elements.is_data(node):
            return self._table(node, depth)
        if (
            tag == "dt" and self._wants_text and "sig" in (node.attrs.get("class") or "").split()
        ):  # Sphinx's signatures.
            return f"<p>{_code_span(node.text().strip().removesuffix('¶').removesuffix('[source]'))}</p>"
        inner = self._children(node, depth)
        if not inner.strip():
            return ""
        if self._in_cell:
            return f"{tables.LINE_END}{inner}{tables.LINE_END}"
        if tag == "ol":
            start = node.attrs.get("start") or ""
            return f'<ol start="{start if start.isdecimal() and len(start) < 9 else 1}">{inner}</ol>'
        if tag == "dt" and not re.search("<(?:em|strong|p|div)>", inner):
            return f"<p><strong>{inner.strip()}</strong></p>"
        name = tag if tag in _SAME else "div"
        return f"<{name}>{inner}</{name}>"

    def _table(self, table: LexborNode, depth: int) -> str:
        caption = table.css_first("caption")
        above = self.element(caption, depth + 1) if caption else ""
        self._in_cell = True
        html = tables.simple_table(table, lambda cell: self.element(cell, depth + 1))
        self._in_cell = False
        return above + html

    def _code_block(self, node: LexborNode) -> str:
        text = clean_code(code.text_of(node))
        if self._in_cell:  # A row of a table is one line of Markdown.
            lines = (f"<code>{escape(line)}</code>" if line.strip() else " " for line in text.split("\n"))
            return f"{tables.LINE_END}{'<br>'.join(lines)}{tables.LINE_END}"
        language = code.language_of(node)
        attribute = f' class="language-{language}"' if language else ""
        return f"<pre><code{attribute}>{escape(text)}</code></pre>" if text else ""

    def _picture(self, node: LexborNode, tag: str) -> str:
        """An empty `alt` marks a picture as mere decoration."""
        if tag == "hr":
            return "" if self._in_cell else "<hr>"
        image = node.css_first("img")
        attributes = image.attributes if image else {"alt": ""}
        alt = clean(attributes.get("alt") or "")
        address = self._address(attributes.get("data-src") or attributes.get("src"))
        if not address or ("alt" in attributes and not alt):
            return self._text(alt)
        return f'<img src="{escape(address)}" alt="{self._text(alt)}">'

    def _address(self, reference: str | None) -> str | None:
        return urls.resolve(reference, self._base, keep_fragment=True) if reference else None


def _chosen_runs(layout: Layout, chosen: set[Block]) -> list[bool]:
    """For each block, whether it is written. Blocks that only an empty element parts, such as `<hr>`, go together."""
    runs = (list(run) for _, run in groupby(layout.blocks, key=lambda block: block.node.mem_id))
    return [is_chosen for run in runs for is_chosen in [not chosen.isdisjoint(run)] * len(run)]


def _code_span(text: str) -> str:
    text = re.sub(r"\s+", " ", without_invisible(text))
    return f"<code>{escape(text)}</code>" if text.strip() else text


def _can_be_emphasised(node: LexborNode, inner: str) -> bool:
    """Markdown's stars are read as such only beside a space or a punctuation mark, and not beside other stars."""
    before = " " if node.prev is None else (node.prev.text_content or "x")[-1]
    after = " " if node.next is None else (node.next.text_content or "x")[0]
    return not (before.isalnum() or after.isalnum() or re.search("<(?:em|strong)>", inner))


def _is_back_link(link: LexborNode) -> bool:
    """A heading often links to itself, or to its line in the table of contents."""
    return link.parent is not None and link.parent.tag in HEADINGS and (link.attrs.get("href") or "").startswith("#")


def _is_control(node: LexborNode, tag: str) -> bool:
    """A button, or the "¶" or "#" with which a heading links to itself."""
    if tag == "button":
        return node.parent is None or not elements.is_question(node, node.parent)
    is_link_in_page = tag == "a" and (node.attrs.get("href") or "").startswith("#")
    return is_link_in_page and re.fullmatch(r"[\s¶#§🔗⚓\ufe0f]+", clean(node.text()) or "x") is not None
