"""JSON-LD and microdata, read by extruct and brought into one shape: `{"@type": ..., property: value}`."""

import html
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from kuhcrawl.extract.clean import clean
from kuhcrawl.extract.page.markup import select, text_of
from kuhcrawl.model import Document

MAX_VALUES = 5000  # In all items of a page together.
MAX_NESTING = 12
MAX_VALUE_CHARS = 1000
_MAX_JSON_CHARS = 1_000_000
_MAX_REFERENCES = 20
# extruct recurses into items and their references. A RecursionError there can leave one of lxml's locks held, and then
# the next page waits for ever. So items that lie deeper than this are left out.
_MAX_OPEN_ITEMS = 100

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_WRAPPER = re.compile(r"^\s*(?:/[/*]\s*)?(?:<!--|<!\[CDATA\[)(?:\s*\*/)?|(?:/[/*]\s*)?(?:-->|\]\]>)(?:\s*\*/)?$|;$")
_ATTRIBUTES = frozenset(("itemscope", "itemtype", "itemid", "itemprop", "itemref", "id", "content", "href", "src"))


def storable(items: list[Any]) -> list[Document]:
    """The items within the limits, and in a form that MongoDB takes."""
    kept = _storable(items, iter(range(MAX_VALUES)), 0)
    return [item for item in kept if item and isinstance(item, dict)]


def things(value: Any) -> Iterator[Document]:
    """Every item, nested ones too, in document order."""
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value:
        if isinstance(inner, dict | list):
            yield from things(inner)


def kind(item: Document) -> str:
    return " ".join(name.rpartition("/")[2] for name in texts(item.get("@type")))


def texts(value: Any) -> list[str]:
    """The texts in a property, which may be one value, a list, or items with a name."""
    if isinstance(value, list):
        return [text for inner in value for text in texts(inner)]
    if isinstance(value, dict):
        return texts(value.get("name") or value.get("@value"))
    return [str(value)] if value or value == 0 else []


def json_ld_sources(scripts: list[LexborNode]) -> list[str]:
    blocks = [node for node in scripts if "ld+json" in (node.attributes.get("type") or "").lower()]
    return [node.text().strip() for node in blocks[:100]]


def json_ld(sources: list[str]) -> Iterator[Any]:
    """Broken blocks are left out."""
    left = _MAX_JSON_CHARS
    for source in sources:
        from extruct.jsonld import JsonLdExtractor  # Importing extruct takes 0.3 s and 27 MB.

        if len(source) <= left:
            left -= len(source)
            script = etree.Element("script", type="application/ld+json")
            with suppress(ValueError, RecursionError, IndexError):
                script.text = source if source[-1] in "}]" and source[0] in "{[" else _WRAPPER.sub("", source)
                for item in JsonLdExtractor().extract_items(script):
                    graph = item.get("@graph") if isinstance(item, dict) else None
                    yield from graph if isinstance(graph, list) else [item]


def microdata(tree: LexborHTMLParser, base: str) -> list[Any]:
    """extruct gets a copy of only the marked elements, which costs a fraction of parsing the page again."""
    items = tree.css("[itemscope]")[:MAX_VALUES]
    if not items:
        return []
    from extruct.w3cmicrodata import MicrodataExtractor

    references = sum(len((node.attrs.get("itemref") or "").split()) for node in items)
    referring = 0 < references <= _MAX_REFERENCES
    max_depth = _MAX_OPEN_ITEMS // (references + 1) if referring else _MAX_OPEN_ITEMS
    root = etree.Element("div")
    copies: dict[int, Any] = {}
    depths: dict[int, int] = {}  # How many items an element lies in, counting itself.
    for node in select(tree, "[itemscope], [itemprop]" + referring * ", [id]", MAX_VALUES):
        parent = node.parent
        while parent is not None and parent.mem_id not in copies:
            parent = parent.parent
        depth = (0 if parent is None else depths[parent.mem_id]) + ("itemscope" in node.attrs)
        depths[node.mem_id] = depth
        above = root if parent is None else copies[parent.mem_id]
        copies[node.mem_id] = _copy(node, above) if depth <= max_depth else above
    with suppress(ValueError):
        extractor = MicrodataExtractor()  # lxml finds an id only in a document that it has parsed.
        found = (
            extractor.extract(etree.tostring(root, method="html"), base)
            if referring
            else extractor.extract_items(root, base)
        )
        return [_flat(item) for item in found]
    return []


def _copy(node: LexborNode, parent: Any) -> Any:
    given = node.attributes
    kept = {name: _NOT_XML.sub("", value or "") for name, value in given.items() if name in _ATTRIBUTES}
    tag = "span"
    if "itemscope" in given or "itemprop" not in given:
        kept["content"] = _NOT_XML.sub("", text_of(node, 200)) if not node.css_first("* [itemprop]") else " "
    elif "href" in kept or "src" in kept:
        tag = "link"
        kept["href"] = kept.get("href") or kept.get("src", "")
    elif not kept.get("content"):
        kept["content"] = _NOT_XML.sub("", given.get("datetime") or given.get("value") or text_of(node)) or " "
    return etree.SubElement(parent, tag, kept)


def _flat(value: Any) -> Any:
    if isinstance(value, list):
        return [_flat(inner) for inner in value]
    if not isinstance(value, dict):
        return value
    properties = value.get("properties") or {"@value": value.get("value")}
    return {"@type": value.get("type"), "@id": value.get("id")} | {name: _flat(v) for name, v in properties.items()}


def _storable(value: Any, budget: Iterator[int], depth: int) -> Any:
    if depth > MAX_NESTING or next(budget, None) is None:
        return None
    if isinstance(value, str):
        value = value[:MAX_VALUE_CHARS]
        return clean(html.unescape(value) if ";" in value else value) or None
    if isinstance(value, dict):
        pairs = ((name, _storable(inner, budget, depth + 1)) for name, inner in value.items())
        return {clean(name[:100]).lstrip("$"): inner for name, inner in pairs if inner is not None}
    if isinstance(value, list):
        return [kept for inner in value if (kept := _storable(inner, budget, depth + 1)) is not None]
    return value if value is None or (abs(value) < 2**63 and math.isfinite(value)) else None
