"""A typed record for each thing that is read or stored, one module a subject."""

from typing import Any

Document = dict[str, Any]  # A MongoDB document. Dates in it are aware and in UTC.
LANGUAGES = ("da", "de", "en", "es", "fi", "fr", "it", "nl", "no", "ru", "sv")
