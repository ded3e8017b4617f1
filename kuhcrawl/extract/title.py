"""The title of a page, without the name of its site."""

import re

from kuhcrawl import urls

_SEPARATOR = re.compile(r"(\s+(?:[-–—·•«»›>/~]|::|--|//|>>)\s+|\s*\|+\s*|:\s+)")


def choose_title(titles: list[str], headings: list[str], site_names: list[str], url: str) -> str:
    """`titles` are those that the page declares, best first; `headings` are those that it shows."""
    host = urls.host(url).removeprefix("www.")
    names = {_letters(name) for name in (*site_names, host, host.rpartition(".")[0], *host.split(".")[:-1])} - {""}
    headings = [heading for heading in headings if _letters(heading) not in names]
    for title in filter(None, titles):
        parts = _SEPARATOR.split(title)
        if _letters(title) in names:
            continue
        return _without_site(parts, headings, names)
    return next(filter(None, (*headings, *titles)), "")


def _without_site(parts: list[str], headings: list[str], names: set[str]) -> str:
    """`parts` alternate between text and separators."""
    whole = len(parts)
    while len(parts) > 2 and _names_site(parts[-1], names):
        parts = parts[:-2]
    while len(parts) > 2 and _names_site(parts[0], names):
        parts = parts[2:]
    shown = {_letters(heading) for heading in headings}
    spans = [
        "".join(parts[start:end])
        for start in range(0, len(parts), 2)[:6]
        for end in range(start + 1, len(parts) + 1, 2)[:6]
    ]
    title = "".join(parts)
    agreed = max((span for span in spans if _letters(span) in shown), key=len, default="")
    if agreed and (title.startswith(agreed) or len(agreed) > len(title) / 2):
        return agreed
    if agreed and title.endswith(agreed):  # The heading is the site's logo.
        return "".join(_SEPARATOR.split(title.removesuffix(agreed))[:-2]) or title
    if len(parts) == whole > 2 and ":" not in parts[-2].replace("::", ""):
        words = parts[-1].split()
        if "|" in parts[-2] or (len(words) <= 3 and all(not word.islower() or "." in word for word in words)):
            return "".join(parts[:-2]) or title
    return title


def _names_site(part: str, names: set[str]) -> bool:
    letters = _letters(part)
    return not letters or any(
        letters == name or (len(name) > 3 and name in letters and len(letters) < len(name) + 8) for name in names
    )


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold().replace("ä", "ae").replace("ö", "oe").replace("ü", "ue"))
