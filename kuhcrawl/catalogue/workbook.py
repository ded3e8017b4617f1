"""The tables that kuhcrawl writes for people: the template, a source's listings, and the terms.

openpyxl is imported where it is used, since it takes 19 MB that the search site would otherwise hold for good.
"""

import io
from collections.abc import Iterable
from datetime import datetime, time
from typing import Any

from kuhcrawl.catalogue.sources import require
from kuhcrawl.errors import EditorError
from kuhcrawl.extract.catalogue.sheets import MAX_ROWS
from kuhcrawl.extract.listing import NAMES
from kuhcrawl.model.catalogue import ListingRecord
from kuhcrawl.store import Store, listings
from kuhcrawl.store.topics import expansions

_WIDE = ("TITEL", "URL", "BESCHREIBUNG", "STICHWORTE", "BEGRIFF", "OBERBEGRIFF")
_HINTS = {
    "de": {
        "description": "Höchstens 200 Zeichen.",
        "keywords": "Mehrere Wörter mit Komma trennen.",
        "exclusions": "Wörter aus Titel oder Beschreibung, unter denen die Seite nicht gefunden werden soll.",
        "topics": "Aus der Liste wählen, oder mehrere Bereiche mit Komma getrennt eintippen.",
        "value": "0 bis 100. Kleines, etwa ein einzelnes Rezept, bleibt unter 50.",
        "date": "TT.MM.JJJJ",
    },
    "en": {
        "description": "At most 200 characters.",
        "keywords": "Separate several words with commas.",
        "exclusions": "Words in the title or description by which the page should not be found.",
        "topics": "Choose from the list, or type several topics with commas between them.",
        "value": "0 to 100. Minor things, such as one recipe, stay under 50.",
        "date": "DD.MM.YYYY",
    },
}


def template(topics: Iterable[str], language: str = "en") -> bytes:
    return _listings_workbook([], topics, language)


def export(store: Store, name: str, table: str | None = None, language: str = "en") -> bytes:
    """The published listings, dead ones too. A page that is in several tables is written once."""
    found = listings.published(store, require(store, name)["_id"], table and table.lower())
    rows = {listing["key"]: listing for listing in found}
    if not rows:
        hint = "`kuhcrawl source show` says what it has."
        raise EditorError("%(name)s has no published listings there.", hint, name=name)
    return _listings_workbook([rows[key] for key in sorted(rows)], expansions(store).parents, language)


def plain_workbook(title: str, rows: list[list[str]]) -> bytes:
    book = _new_workbook()
    _fill(book.create_sheet(title), rows[0], rows[1:])
    return _saved(book)


def _listings_workbook(rows: list[ListingRecord], topics: Iterable[str], language: str) -> bytes:
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    book = _new_workbook()
    sheet, choices = book.create_sheet("Links"), book.create_sheet("Bereiche")
    choices.sheet_state = "hidden"
    names = sorted(topics, key=str.casefold)
    _fill(choices, ["BEREICH"], ([topic] for topic in names))
    for field, hint in _HINTS["de" if language == "de" else "en"].items():
        # Other input is not turned down, since a cell may hold several topics.
        rule = DataValidation(prompt=hint, showInputMessage=True, allow_blank=True)
        if field == "topics":
            rule.type, rule.formula1 = "list", f"Bereiche!$A$2:$A${len(names) + 1}"
        column = get_column_letter(list(NAMES).index(field) + 1)
        rule.add(f"{column}2:{column}{MAX_ROWS}")
        sheet.data_validations.append(rule)
    extras = list(dict.fromkeys(name for row in rows for name in row["extra"]))
    values = ([*(row.get(field) for field in NAMES), *map(row["extra"].get, extras)] for row in rows)
    _fill(sheet, [*(names[0] for names in NAMES.values()), *extras], values)
    return _saved(book)


def _new_workbook() -> Any:
    from openpyxl import Workbook

    return Workbook(write_only=True)


def _fill(sheet: Any, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    sheet.freeze_panes = "A2"
    heads = [_cell(sheet, name) for name in header]
    for number, head in enumerate(heads, 1):
        head.font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(number)].width = 45 if head.value in _WIDE else 16
    sheet.append(heads)
    for row in rows:
        sheet.append([_cell(sheet, value) for value in row])


def _cell(sheet: Any, value: object) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if isinstance(value, datetime) and value.year > 1900:
        cell = WriteOnlyCell(sheet, value.replace(tzinfo=None))
        cell.number_format = "DD.MM.YYYY" if value.time() == time() else "DD.MM.YYYY HH:MM"
        return cell
    if value is None or isinstance(value, int):
        return value
    cell = WriteOnlyCell(sheet, ", ".join(value) if isinstance(value, list) else str(value))
    if cell.value.startswith(("=", "+", "-", "@", "#")):
        cell.data_type, cell.quotePrefix = "s", True  # Text, and still text after someone has edited the cell.
    return cell


def _saved(book: Any) -> bytes:
    book.save(output := io.BytesIO())
    return output.getvalue()
