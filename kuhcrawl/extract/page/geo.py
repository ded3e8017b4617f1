"""Places from the geo microformat, h-geo, schema.org and meta tags."""

import re
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kuhcrawl.extract.page import cards, structured
from kuhcrawl.extract.page.head import Meta
from kuhcrawl.extract.page.markup import select, text_of
from kuhcrawl.extract.page.parsed import ParsedPage
from kuhcrawl.model.extracted import Place

MAX_PLACES = 1000

_NUMBER = r"\d{1,3}(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"([NSEWO])?\s*([+-])?\s*({_NUMBER})\s*(?:[°º:\s]\s*(?:({_NUMBER})\s*(?:['′’´:\s]\s*(?:({_NUMBER})\s*(?:[\"″”]|['′’´]{{2}})?)?)?)?)?\s*([NSEWO])?",
    re.IGNORECASE,
)
# What may stand between a latitude and a longitude, from the surest separator to the vaguest.
_SEPARATORS = (
    r";", r",\s+", r"(?<=[NS])[\s,]+(?=\d.*[EWO]$)", r"[\s,]+(?=[EWO]\s*\d)", r"\s+", r"(?<=\d),(?=[-+]?\d+,\d+$)", ",",
)  # fmt: skip
_ANNOUNCEMENT = re.compile(r"(?i)(geo|gps|lat\w*|breite\w*|[ck]oord\w*|position|[NS])?\W*")
_GEO = frozenset(("geo", "h-geo", "p-geo", "u-geo"))
_Candidate = tuple[str, str, str]  # A latitude, a longitude and a name, as the page writes them.
_COORDINATES = re.compile(rb"latitude")


def read_places(html: ParsedPage) -> list[Place]:
    """Each place once, in document order."""
    marked = _from_microformats(html.tree, in_cards=any(html.cards_and_addresses))
    sources = [list(_from_meta(html.meta)), list(_from_items(html.items_if_named(_COORDINATES))), list(marked)]
    candidates = [candidate for source in sources for candidate in source][: MAX_PLACES * 2]
    if sum(map(bool, sources)) > 1:  # Each reader keeps its own order; only the source tells how they interleave.
        candidates.sort(key=lambda candidate: _position(html.tree.raw_html, candidate[0]))
    places: dict[tuple[float, float], Place] = {}
    for latitude, longitude, name in candidates:
        if place := make_place(latitude, longitude, name):
            spot = (round(place.lat, 6), round(place.lon, 6))
            if spot not in places or not places[spot].name:
                places[spot] = place
    return list(places.values())[:MAX_PLACES]


def make_place(latitude: str, longitude: str, name: str = "") -> Place | None:
    """None for what is unreadable, out of range or 0,0.

    >>> make_place("52° 30′ N", "13,4", "Berlin")
    Place(lat=52.5, lon=13.4, name='Berlin')
    """
    lat, lon = _degrees(latitude), _degrees(longitude)
    if lat is None or lon is None or abs(lat) > 90 or abs(lon) > 180 or lat == lon == 0:
        return None
    return Place(lat, lon, name or None)


def _degrees(text: str) -> float | None:
    match = _ANGLE.fullmatch(" ".join(text.replace("−", "-").split())[:60])
    if not match:
        return None
    degrees, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.group(3, 4, 5))
    if minutes >= 60 or seconds > 60:
        return None
    negative = match[2] == "-" or (match[1] or match[6] or "").upper() in ("S", "W")
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if negative else 1)


def _pair(text: str) -> tuple[str, str]:
    """Two angles from one text. A comma may part them, or be a decimal comma."""
    text = text.removeprefix("geo:").partition("?")[0].strip()
    for separator in _SEPARATORS:
        parts = re.split(separator, text.partition(";")[0] if separator != ";" else text)
        if len(parts) > 1 and _degrees(parts[0]) is not None and _degrees(parts[1]) is not None:
            return parts[0], parts[1]
    return "", ""


def _position(html: bytes, latitude: str) -> int:
    digits = re.search(r"[\d.,]+", latitude)
    return html.find(digits[0].encode()) if digits else -1


def _from_meta(meta: Meta) -> Iterator[_Candidate]:
    for name in meta.raw:
        if name in ("geo.position", "icbm"):
            yield from ((*_pair(text), meta.first("geo.placename")) for text in meta.all(name))
        elif name in ("og:latitude", "place:location:latitude"):
            yield meta.first(name), meta.first(name.replace("latitude", "longitude")), meta.first("og:locality")


def _from_items(value: Any, name: str = "") -> Iterator[_Candidate]:
    if isinstance(value, dict):
        name = next(iter(structured.texts(value.get("name"))), name)
        if "latitude" in value:
            latitudes, longitudes = structured.texts(value["latitude"]), structured.texts(value.get("longitude"))
            yield from ((latitude, longitude, name) for latitude, longitude in zip(latitudes, longitudes, strict=False))
    for inner in value.values() if isinstance(value, dict) else value:
        if isinstance(inner, dict | list):
            yield from _from_items(inner, name)


def _from_microformats(tree: LexborHTMLParser, in_cards: bool) -> Iterator[_Candidate]:
    for node in select(tree, "[class*=geo i], .h-card, .h-adr" if in_cards else "[class*=geo i]", MAX_PLACES * 2):
        is_geo = not _GEO.isdisjoint(cards.classes(node))
        latitude, longitude = (node.css_first(f".{part}, .p-{part}") for part in ("latitude", "longitude"))
        if not is_geo and (not latitude or node.css_first(".geo, .h-geo")):
            continue
        if latitude and longitude:
            name = cards.value(node.css_first(".p-name, .fn")) or _label(node)
            yield cards.value(latitude), cards.value(longitude), name or _card_name(node)
            continue
        for written in (node.attrs.get("title"), node.attrs.get("href"), cards.value(node)):
            if written and (pair := _pair(written[:200]))[0]:
                label = text_of(node, 200)
                yield *pair, label if label and not _pair(label)[0] else _card_name(node)
                break


def _label(node: LexborNode) -> str:
    """What stands before the coordinates, unless it only announces them."""
    first = node.first_child
    label = text_of(first, 200).strip(" (,–-") if first and first.is_text_node else ""
    return "" if _ANNOUNCEMENT.fullmatch(label) else label.rstrip(":")


def _card_name(node: LexborNode | None) -> str:
    while node is not None:
        names = cards.classes(node)
        if not cards.CARD.isdisjoint(names):
            return cards.card_name(node)
        if "h-adr" in names and (name := cards.value(node.css_first(".p-name"))):
            return name
        node = node.parent
    return ""
