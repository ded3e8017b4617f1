"""Partner files for the tests."""

import csv
import io
import struct

import openpyxl

HEADER = "TITEL URL BESCHREIBUNG STICHWORTE AUSSCHLUSS BEREICH WERTIGKEIT DATUM SPRACHE LAND QUELLE".split()  # noqa: SIM905
_FIELDS = "description keywords exclusions topics value date language country source".split()  # noqa: SIM905
_USUAL = {"description": "Für Kinder erklärt", "topics": "Wissen", "language": "Deutsch", "country": "Deutschland"}


def row(title, url=None, **fields):
    url = f"https://{title.lower().replace(' ', '-')}.example/" if url is None else url
    return [title, url, *((_USUAL | fields).get(name, "") for name in _FIELDS)]


def csv_file(*rows, separator=";", encoding="utf-8", header=HEADER):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([header, *rows])
    return text.getvalue().encode(encoding)


def table(*titles):
    return csv_file(*map(row, titles))


def workbook(*rows):
    book = openpyxl.Workbook()
    book.active.title = "Links"
    for cells in rows:
        book.active.append(cells)
    return book


def saved(book):
    book.save(output := io.BytesIO())
    return output.getvalue()


def xml_file(*titles, header="", entries=""):
    entries += "".join(
        f'<entry id="{n}"><title>{title}</title><url>{row(title)[1]}</url></entry>\n' for n, title in enumerate(titles)
    )
    return f'<index search-engine="blinde-kuh">\n<header>{header}</header>\n{entries}</index>\n'.encode("cp1252")


def rss_file(*titles):
    items = "".join(f"<item><title>{title}</title><link>{row(title)[1]}</link></item>" for title in titles)
    return f'<rss version="2.0"><channel><title>Neues</title>{items}</channel></rss>'.encode()


def gif(size=40, frames=1):
    image = b"\x2c" + struct.pack("<4HB", 0, 0, 1, 1, 0) + b"\x02\x02\x44\x01\x00"
    return b"GIF89a" + struct.pack("<HH3B", size, size, 0x80, 0, 0) + bytes(6) + image * frames + b"\x3b"
