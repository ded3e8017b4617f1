"""Lists of sites as people save them: text, a table or bookmarks; and block lists in their usual forms."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from kuhcrawl import charset, logs, urls
from kuhcrawl.errors import BadInput
from kuhcrawl.extract.catalogue.problems import Unusable
from kuhcrawl.extract.catalogue.table import Columns, check_size, read_table
from kuhcrawl.extract.catalogue.workbooks import OLE, ZIP, read_workbook

_NAMES = ("URL", "Website", "Webseite", "Link", "Address", "Adresse", "Homepage", "Site", "Domain", "Seed", "URLs")
_COLUMNS = Columns({"url": _NAMES}, ["url"])
_REMARK = re.compile(r"(?:^|\s)(?:#|//).*")
# A comma belongs to a URL only if a further part of its path follows, as in /news/0,1518,00.html.
_URL = re.compile(r"""https?://(?:[^\s"<>|,;“”„]|,(?=[\w,%-]*(?:/|\.[a-z]{3,4}\b(?![./]))))+""", re.IGNORECASE)
_BULLET = re.compile(r"^\s*(?:[-*•–]|\d+[.)])\s+")
_DOMAIN = re.compile(r"(?:(?:[\w-]+\.)+[^\W\d_][\w-]+\.?|localhost|[\d.]{7,15})(?::\d+)?(?:/\S*)?")
_BLOCK_LINE = re.compile(r'(?:(?:0\.0\.0\.0|127\.0\.0\.1|::1?)\s+)?"?(?:\|\||\*?\.)?([^\s,;^"]+)(.*)')
_NOT_DOMAINS = re.compile(r"(?i)localhost(\.localdomain)?|local|broadcasthost|ip6-\w+|0\.0\.0\.0|domains?|urls?|sites?")


@dataclass
class AddressList:
    addresses: list[str]  # As they were typed, each once.
    problems: list[str]  # A sentence for each line that names none.


def read_addresses(body: bytes, name: str) -> AddressList:
    """A table is read by its column of addresses, and anything else line by line."""
    check_size(body)
    found = AddressList([], [])
    for number, line in _column(body, name) or _lines(body):
        text = _REMARK.sub("", line).strip(" \t\xa0,;\"'")
        addresses = _addresses_in(text[:10_000])
        is_heading = not found.addresses and not re.search(r"\w\.\w|:/", text)
        if addresses:
            _add(found, addresses, f"{name}, line {number}")
        elif re.search(r"\w", text) and not (is_heading or text.startswith("<") or _COLUMNS.knows(text)):
            found.problems.append(f"{name}, line {number}: {logs.mask(text)[:80]!r} is not a web address.")
    return _checked(found, name)


def read_block_list(body: bytes, name: str) -> AddressList:
    """Domains, URLs, lines of a hosts file, or `||domain^` rules."""
    found = AddressList([], [])
    for number, line in enumerate(charset.decode(body)[0].splitlines(), 1):
        entry = _BLOCK_LINE.match(line.strip())
        if not entry or line.lstrip().startswith(("#", "!", "[")) or _NOT_DOMAINS.fullmatch(entry[1]):
            continue
        if re.search(r"^@@|#[@?$]?#|[*$]", entry[1]) or re.match(r"\^?(?:\$|\*|/)", entry[2]):
            found.problems.append(f"{name}, line {number}: This rule is about a part of a page, and not about a site.")
        else:
            _add(found, [entry[1]], f"{name}, line {number}")
    return _checked(found, name)


def _column(body: bytes, name: str) -> list[tuple[int, str]]:
    if not (body.startswith((ZIP, OLE)) or name.lower().endswith((".csv", ".tsv", ".xls"))):
        return []
    try:
        rows = list(read_table(body, _COLUMNS, lambda problem: None))
    except Unusable:  # It has no header. If it cannot be read at all, reading its lines says so.
        return []
    cells = [(spot.row or 0, cell.link or cell.text) for spot, cells in rows for cell in cells if cell.field]
    return cells if any(_addresses_in(text) for _, text in cells) else []


def _lines(body: bytes) -> Iterator[tuple[int, str]]:
    if not body.startswith((ZIP, OLE)):
        yield from enumerate(charset.decode(body)[0].splitlines(), 1)
        return
    for sheet in read_workbook(body):
        for number, cells in () if sheet.hidden else sheet.rows:
            yield number, "\t".join(sheet.links.get((number, at), (text,))[0] for at, text in enumerate(cells))


def _addresses_in(line: str) -> list[str]:
    """Its URLs, or else the cells that begin with a domain. A tag of a bookmarks file has one address."""
    if found := [_without_punctuation(url) for url in _URL.findall(line)]:
        return found[:1] if line.startswith("<") else found
    cells = [cell.strip(" \xa0\"'“”„").split() for cell in re.split(r"[,;\t|]", _BULLET.sub("", line))]
    words = [word for cell in cells for word in (cell if all(map(_DOMAIN.fullmatch, cell)) else {cell[0], cell[-1]})]
    return [word for word in words if _DOMAIN.fullmatch(word)]


def _without_punctuation(url: str) -> str:
    url = url.partition("](")[0].rstrip(".'!")
    return url.removesuffix(")") if url.count(")") > url.count("(") else url


def _add(found: AddressList, addresses: Iterable[str], place: str) -> None:
    for address in addresses:
        try:
            urls.parse_typed(address)
        except BadInput as error:
            found.problems.append(f"{place}: {logs.mask(str(error))}")
        else:
            found.addresses.append(address)


def _checked(found: AddressList, name: str) -> AddressList:
    if not found.addresses:
        raise BadInput(found.problems[0] if found.problems else f"{name} names no site. Write one address a line.")
    return AddressList(list(dict.fromkeys(found.addresses)), found.problems)
