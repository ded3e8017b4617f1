"""Cuts from a text the whole sentences that the reranker reads, and from which an answer is quoted."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from kuhcrawl.search.results import snippets
from kuhcrawl.search.text import stems, words

LENGTH = 700  # The model reads about so many letters.

# A sentence ends at a line break, or at a stop with any closing quotes and footnote marks. A stop after an initial, a
# short title such as "Dr" or a German ordinal number ends none.
_SENTENCE_END = re.compile(
    r"""\n\s*
    | [。！？]
    | (?<!\b\w) (?<!\b[A-Z][a-z]) (?<!\b\d\d) [.!?]+ ["'”“»«)]* (?:\[\d+\])* \s+ (?![a-zäöüß\d])""",
    re.VERBOSE,
)


def best(text: str, typed: Iterable[str], language: str) -> list[str]:
    """The run of sentences that has the most of these words. Of equal ones, the first."""
    text = words.normal(text[: snippets.MAX_TEXT])
    starts = [0, *(end.end() for end in _SENTENCE_END.finditer(text))]
    first = 0
    if len(text) > LENGTH:
        marks = snippets.marks(text, {stems.term(word, language): word for word in typed}, language)

        def terms_from(number: int) -> int:
            return len({term for at, _, term in marks if 0 <= at - starts[number] < LENGTH})

        marked = {bisect_right(starts, at) - 1 for at, _, _ in marks}
        first = max(sorted({0, *marked}), key=terms_from)
        while first and len(text) - starts[first - 1] <= LENGTH:  # Near the end, there is room for what came before.
            first -= 1

    sentences = []
    for start, end in zip(starts[first:], [*starts[first + 1 :], len(text)], strict=True):
        if start - starts[first] >= LENGTH:
            break
        sentences.append(" ".join(text[start : min(end, start + 2 * LENGTH)].split()))
    return [sentence for sentence in sentences if sentence]
