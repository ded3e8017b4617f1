"""How much of a page may be shown with its result, by the page's own robots directives."""

from dataclasses import dataclass

from kuhcrawl.model.extracted import Restrictions

_HEADING_CHARS = 80
_SHORTEST_HEADING = 20  # A shorter first line, such as a date, is joined by the next.


@dataclass(frozen=True)
class Quotable:
    text: str  # What may be quoted from. It is empty if nothing may.
    max_chars: int | None = None  # The longest quotation, if there is a limit.


def quotable(text: str, restrictions: Restrictions | None, description: str = "") -> Quotable:
    """Whether a page may be quoted, and how much. Every snippet and every answer goes by this."""
    restrictions = restrictions or Restrictions()
    max_chars = restrictions.get("max_snippet")
    if max_chars == 0:
        return Quotable("", 0)
    allowed = restrictions.get("quotable_text", text)
    is_new = description[:200] not in text  # A description that is part of the text shares that part's fate.
    return Quotable(f"{description}\n{allowed}" if is_new else allowed, max_chars)


def first_words(allowed: Quotable) -> str:
    """What heads a result that has no title: its first line, or as many words of it as fit."""
    start = allowed.text[:1000].lstrip()
    first_line = start.partition("\n")[0]
    opening = first_line if len(first_line) >= _SHORTEST_HEADING else start
    return shortened(" ".join(opening.split()), min(_HEADING_CHARS, allowed.max_chars or _HEADING_CHARS))


def shortened(text: str, length: int) -> str:
    """At most `length` characters. A text that is longer ends with a whole word, if it has words, and an ellipsis."""
    if len(text) <= length:
        return text
    start = text[:length].rpartition(" ")[0]
    if len(start) < length / 2:
        start = text[: max(0, length - 1)]
    return f"{start.rstrip(' ,;:')}…" if start else ""


def allows_copy(restrictions: Restrictions) -> bool:
    """Whether a page's text may be given out by itself. `max_snippet` still limits its length."""
    return not restrictions.get("noarchive") and restrictions.get("max_snippet") != 0


def allows_picture(restrictions: Restrictions) -> bool:
    """Whether a small picture from the page may be shown with its result."""
    return not restrictions.get("noimageindex") and restrictions.get("max_image_preview") != "none"


def limits_quoting(restrictions: Restrictions | None) -> bool:
    return bool(restrictions and {"max_snippet", "quotable_text"} & restrictions.keys())
