"""Names, telephone numbers, e-mail and postal addresses from hCard and h-card."""

from typing import cast
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kuhcrawl import urls
from kuhcrawl.extract.clean import clean
from kuhcrawl.extract.page.markup import select, text_of
from kuhcrawl.model.extracted import Address, Card

MAX_CARDS = 500
CARD = frozenset(("vcard", "h-card"))
_ADDRESS = frozenset(("adr", "h-adr"))
_ADDRESS_PARTS = ("street-address", "locality", "region", "postal-code", "country-name")
_VALUE_ATTRIBUTES = {"abbr": "title", "img": "alt", "area": "alt", "data": "value", "input": "value", "meta": "content"}


def read_cards(tree: LexborHTMLParser, base: str) -> tuple[list[Card], list[Address]]:
    """The cards, and all addresses, be they in a card or not."""
    cards, addresses = [], []
    for node in select(tree, ".vcard, .h-card, .adr, .h-adr", MAX_CARDS):
        if address := _address(node):
            addresses.append(address)
        if not CARD.isdisjoint(classes(node)) and (card := _card(node, address, base)):
            cards.append(card)
    return cards, addresses


def _card(node: LexborNode, own_address: Address, base: str) -> Card:
    link = node if node.tag == "a" else _own(node, ".url[href], .u-url[href]", CARD)
    href = (link.attrs.get("href") or "").strip() if link else ""
    addresses: list[Address] = []
    for address in (own_address, *map(_address, node.css(".adr, .h-adr")[:10])):
        if address and address not in addresses:
            addresses.append(address)
    card = Card(
        name=card_name(node),
        org=value(_own(node, ".org, .p-org", CARD)),
        url=(href and urls.resolve(href, base)) or "",
        tel=_contact(_own(node, ".tel, .p-tel, .u-tel", CARD), "tel:"),
        email=_contact(_own(node, ".email, .u-email, .p-email", CARD), "mailto:"),
        addresses=addresses,
    )
    return cast(Card, {field: content for field, content in card.items() if content})


def card_name(card: LexborNode) -> str:
    if name := _own(card, ".fn, .p-name", CARD):
        return value(name)
    properties = card.css('[class^="p-"], [class*=" p-"], .h-card')
    if "h-card" not in classes(card) or any(node.mem_id != card.mem_id for node in properties):
        return ""
    # Microformats 2: a card without properties implies its name.
    pictures = (node.attrs.get("alt") or "" for node in card.css("img[alt], area[alt]") if node.mem_id != card.mem_id)
    return value(card.css_first("abbr[title]")) or clean(" ".join([value(card), *pictures]))


def value(node: LexborNode | None) -> str:
    """A property's value by the rules of microformats: the value class pattern, then an attribute, then the text."""
    if node is None:
        return ""
    if parts := [part for part in node.css(".value, .value-title")[:10] if part.mem_id != node.mem_id]:
        return clean("".join(part.attrs.get("title") or part.text() for part in parts))[:200]
    attribute = _VALUE_ATTRIBUTES.get(node.tag or "")
    return clean((attribute and node.attrs.get(attribute)) or "")[:200] or text_of(node, 200)


def classes(node: LexborNode) -> list[str]:
    return (node.attrs.get("class") or "").lower().split() if node.is_element_node else []


def _contact(node: LexborNode | None, scheme: str) -> str:
    """A telephone number or an e-mail address: where its link leads, or its text without a label such as "Work"."""
    if node is None:
        return ""
    if link := node.css_first(f'[href^="{scheme}" i]'):
        target = (link.attrs.get("href") or "")[len(scheme) :]
        return clean(unquote(target.partition("?")[0]))[:200]
    label = text_of(node.css_first(".type"))
    return value(node).removeprefix(label).lstrip(": ")


def _address(node: LexborNode) -> Address:
    if not node.css_first(", ".join(f".{part}, .p-{part}" for part in _ADDRESS_PARTS)):
        return {}
    parts = {part: value(_own(node, f".{part}, .p-{part}", CARD | _ADDRESS)) for part in _ADDRESS_PARTS}
    return {part: text for part, text in parts.items() if text}


def _own(root: LexborNode, selector: str, roots: frozenset[str]) -> LexborNode | None:
    """The first match that does not belong to a microformat nested in `root`."""
    for node in root.css(selector)[:20]:
        parent = root if node.mem_id == root.mem_id else node.parent
        while parent is not None and parent.mem_id != root.mem_id and roots.isdisjoint(classes(parent)):
            parent = parent.parent
        if parent is not None and parent.mem_id == root.mem_id:
            return node
    return None
