"""Blocks of code: their lines without the numbers that a highlighter sets beside them, and their language."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from kuhcrawl.extract.page.roles import LINE_NUMBER_NAMES

_MAX_DEPTH = 50
_MAX_WRAPPERS = 10  # How far above the code a highlighter may name its language.
_LINES = frozenset(("div", "p", "li", "tr"))
_MORE_THAN_TEXT = re.compile(rf"""<(?:br|div|p|li|tr|button)\b|["' ](?:{"|".join(LINE_NUMBER_NAMES)})["' ]""")
_EDGES = re.compile(r"\n?\0(?:\n?\0)*\n?")
_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode |src-)([\w+#-]{1,30})")
_NO_LANGUAGE = frozenset(("default", "none", "plain", "plaintext", "nohighlight", "undefined"))


def text_of(code: LexborNode) -> str:
    if not _MORE_THAN_TEXT.search(code.html or ""):  # This is quicker than a walk.
        return code.text()
    text = _EDGES.sub("\n", "".join(_pieces(code, 0)))
    return re.sub(r"(?m)^ $", "", text)


def is_line_number(node: LexborNode) -> bool:
    """Whether an element holds the number of a line, or a column of them."""
    is_named = not LINE_NUMBER_NAMES.isdisjoint((node.attrs.get("class") or "").split())
    return is_named and re.fullmatch(r"[\d\s.:]*", node.text()) is not None


def language_of(code: LexborNode) -> str:
    """The language that the classes in or around a block of code name, or an empty text."""
    node: LexborNode | None = code.css_first("code") or code
    for _ in range(_MAX_WRAPPERS):
        if node is None or node.tag in ("body", "main", "article", "section"):
            break
        named = _LANGUAGE.search(node.attrs.get("class") or "")
        language = node.attrs.get("data-language") or node.attrs.get("data-lang") or (named[1] if named else "")
        if re.fullmatch(r"[\w+#-]{1,30}", language):
            return "" if language.lower() in _NO_LANGUAGE else language.lower()
        node = node.parent
    return ""


def _pieces(parent: LexborNode, depth: int) -> Iterator[str]:
    """A zero stands at each edge of an element that is a line. The parser leaves none in the text."""
    for node in parent.iter(include_text=True):
        if node.is_text_node:
            yield node.text_content or ""
        elif node.tag == "br":
            yield "\n"
        elif not node.is_element_node or node.tag == "button" or is_line_number(node):
            continue
        elif node.tag in _LINES:
            line = node.text() if depth > _MAX_DEPTH else "".join(_pieces(node, depth + 1))
            yield f"\0{line.removesuffix(chr(10)) or ' '}\0"
        elif depth > _MAX_DEPTH:
            yield node.text()
        else:
            yield from _pieces(node, depth + 1)
