"""Joins the paragraphs and words that the ends of lines have cut apart."""

import re
from collections.abc import Container
from statistics import median

LINE_END = "\ufffe"  # PDFium puts this in the place of such a hyphen and its line break.

_HYPHEN_AT_LINE_END = re.compile(r"[-\xad\u2010](?<=[^\W\d_].)[ \t]*\n[ \t]*(?=[^\W\d_])")
_BREAK = re.compile(rf"{LINE_END}(\w*)")
_LAST_WORD = re.compile(r"\w*$")
_CONJUNCTIONS = frozenset(("und", "oder", "bzw", "sowie", "and", "or", "och", "og", "eller"))


def join_lines(lines: list[str], headings: Container[str] = ()) -> str:
    """A line for each paragraph. A line that is nearly as long as most, and ends no sentence, goes on in the next."""
    full_length = 0.7 * median(map(len, lines)) if lines else 0
    pieces = []
    for line in join_hyphens("\n".join(lines)).split("\n"):
        goes_on = len(line) > max(30, full_length) and not line.rstrip().endswith((".", "!", "?", ":"))
        pieces.append(f"\n{line}\n" if line in headings else line + (" " if goes_on else "\n"))
    return "".join(pieces)


def join_hyphens(text: str) -> str:
    r"""The hyphen stays before a capital, before "and", and in a word that the text also has with a hyphen.

    >>> join_hyphens("Zie-\ngen, Unix-\nZeit, Ein-\nund Ausgang, well-\nknown and well-known")
    'Ziegen, Unix-Zeit, Ein- und Ausgang, well-known and well-known'
    """
    text = _HYPHEN_AT_LINE_END.sub(LINE_END, text)

    def join(found: re.Match[str]) -> str:
        rest = found[1]
        if rest in _CONJUNCTIONS:
            return f"- {rest}"
        before = _LAST_WORD.findall(text[max(0, found.start() - 30) : found.start()])[0]
        nearby = text[max(0, found.start() - 5000) : found.start() + 5000]
        is_in_capitals = len(before) > 3 and (before + rest).isupper()
        is_compound = (rest[:1].isupper() and not is_in_capitals) or f"{before}-{rest}" in nearby
        return f"-{rest}" if is_compound else rest

    return _BREAK.sub(join, text)
