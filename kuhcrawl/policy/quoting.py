"""How much of a page may be shown with its result, by the page's own robots directives."""

from dataclasses import dataclass

from kuhcrawl.model.extracted import Restrictions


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


def allows_picture(restrictions: Restrictions) -> bool:
    """Whether a small picture from the page may be shown with its result."""
    return not restrictions.get("noimageindex") and restrictions.get("max_image_preview") != "none"


def limits_quoting(restrictions: Restrictions | None) -> bool:
    return bool(restrictions and {"max_snippet", "quotable_text"} & restrictions.keys())
