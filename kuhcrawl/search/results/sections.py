"""The section of a page that a query has matched."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from urllib.parse import quote

from kuhcrawl.model.extracted import Section
from kuhcrawl.model.search import HitSection, SearchDocument
from kuhcrawl.search.plan import Variant
from kuhcrawl.search.results import snippets
from kuhcrawl.search.text import definitions, stems, terms, words

HEADING = 1.5  # A word in a section's heading counts so much more than one in its text.
MAX_TITLE = 200


def best(
    document: SearchDocument, text: str, sections: Sequence[Section], found: Mapping[Variant, float]
) -> int | None:
    """The number of the section that fits best. It is None where the page as a whole is the answer."""
    if len(sections) < 2 or not found:
        return None
    if len(found) == 1 and (defining := _defining(sections, *found)) is not None:
        return defining
    said = {stems.term(word, document["analyser"]): word for variant in found for word in variant.words}
    weights = {stems.term(word, document["analyser"]): found[variant] for variant in found for word in variant.words}
    in_texts = _terms_in_texts(text, sections, said, document["analyser"])
    in_title = sum(weight for term, weight in weights.items() if term in document["subject"].split())
    scores = []
    for section, present in zip(sections, in_texts, strict=True):
        in_heading = _terms_in_heading(section["title"], said, document["analyser"])
        score = sum(weights[term] for term in present | in_heading)
        scores.append(score + HEADING * sum(weights[term] for term in in_heading))
    number = scores.index(max(scores))
    is_top = sections[number]["offset"] == 0 and document.get("format") != "pdf"
    is_answered_by_title = in_title >= sum(weights.values()) and document.get("format") != "pdf"
    return None if is_top or is_answered_by_title or not scores[number] else number


def text_of(text: str, sections: Sequence[Section], number: int) -> str:
    end = sections[number + 1]["offset"] if number + 1 < len(sections) else len(text)
    return text[sections[number]["offset"] : end]


def link(url: str, section: Section) -> HitSection:
    """A section without an anchor is named, but its link leads to the top of the page. So does one in a route."""
    anchor = section["anchor"] or ""
    title = section["title"][:MAX_TITLE] or anchor.replace("page=", "p. ")
    has_own_address = bool(anchor) and "#" not in url
    return {"title": title, "url": f"{url}#{quote(anchor, safe='=/:@!$&+,;')}" if has_own_address else url}


def _defining(sections: Sequence[Section], variant: Variant) -> int | None:
    """The section that defines just this name. Else the one that is called so, or the first that ends in it."""
    kind, _, typed = variant.terms[0].partition(":")
    if kind == "defines":
        names = {number: definitions.defined_by(section) for number, section in enumerate(sections)
                 if (section["anchor"] or "").endswith(typed)}  # fmt: skip
        if defining := [number for number in names if typed in names[number]]:
            return min(defining, key=lambda number: names[number].index(typed))
    name = "".join(variant.words)
    ending = None
    for number, section in enumerate(sections):
        title, anchor = section["title"], (section["anchor"] or "").lower()
        if "_" in title and " " not in title and words.joined(title.lower()) == name:  # The heading of a setting.
            return number
        if not anchor or name[-1] not in anchor[-3:]:  # This rules most out quickly.
            continue
        if words.joined(anchor) == name:
            return number
        ends = (anchor.rpartition("-")[2], anchor.rpartition(".")[2], ".".join(anchor.split(".")[-2:]))
        is_name = "." in anchor or anchor.count("-") == 1
        if ending is None and is_name and name in map(words.joined, ends):
            ending = number
    return ending


def _terms_in_texts(text: str, sections: Sequence[Section], said: dict[str, str], language: str) -> list[set[str]]:
    pieces = [words.normal(text_of(text, sections, number)) for number in range(len(sections))]
    ends = list(accumulate(map(len, pieces)))
    present: list[set[str]] = [set() for _ in sections]
    for start, _, term in snippets.marks("".join(pieces), said, language):
        present[bisect_right(ends, start)].add(term)
    return present


def _terms_in_heading(heading: str, said: dict[str, str], language: str) -> set[str]:
    """Most headings are ruled out before they are stemmed."""
    lower = words.fold(heading.lower())
    if not any(term[:3] in lower or words.fold(word)[:3] in lower for term, word in said.items()):
        return set()
    return set(said).intersection(terms.terms_of(heading, language))
