"""The text of a query, taken apart into words and operators."""

import re
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property

from kuhcrawl.errors import BadInput
from kuhcrawl.search.conditions import Condition, NoneOf, OneOf
from kuhcrawl.search.filters import site_label
from kuhcrawl.search.text import dictionary, words

MAX_LETTERS = 2000
MAX_WORDS = 32
SENTENCE_WORDS = 4
QUESTION_WORDS = 3
QUOTES = '"„“”«»'
_PIECE = re.compile(
    r"(?P<minus>-?)"
    rf"(?:(?P<address>site|link):(?P<target>\s+[^\s.]+\.\S+|\S+)"  # After a space it must look like a host.
    rf"|(?:(?P<field>title|author):(?=[\w{QUOTES}]))?"
    rf"(?:[{QUOTES}](?P<quoted>[^{QUOTES}]*)[{QUOTES}]|(?P<bare>[^\s{QUOTES}]+)))",
    re.IGNORECASE,
)
# These are hyphens, which exclude nothing: „Star Wars“-Film, and Schulbücher und -hefte.
_HYPHEN = re.compile(rf"(?<=\S[{QUOTES}])-|(?:(?<= und )|(?<= oder ))-(?=[a-zäöü])")
# Neither does the minus of a number or of a command's option: -5, --help, -m, -O2, -la, -std=c99.
_NUMBER_OR_OPTION = re.compile(r"-(?:\d+\b.*|-.*|[A-Za-z]\d*|[a-z]{2}|\w+=.*)[,.?]?")
_CONSONANTS = re.compile(r"-([b-df-hj-np-tv-xz]+)[,.?]?")
_ADDRESS_START = re.compile(r"^(?:https?://(?:www\.)?|www\.(?=.*\.))", re.IGNORECASE)


@dataclass(frozen=True)
class Piece:
    """A word, a phrase, or an operator with its value."""

    text: str
    operator: str = ""
    is_quoted: bool = False
    span: tuple[int, int] = (0, 0)  # Where it stands in the query.

    @cached_property
    def words(self) -> list[str]:
        return [] if self.operator in ("site", "link") else words.split_query(self.text)[:MAX_WORDS]


@dataclass(frozen=True)
class Wording:
    wanted: list[list[Piece]]  # A result fits one piece of each list: `OR` joins them.
    unwanted: list[Piece]
    has_question_mark: bool

    @cached_property
    def pieces(self) -> list[Piece]:
        return [piece for choice in self.wanted for piece in choice]

    @cached_property
    def words(self) -> list[str]:
        """The words that are looked for in the documents' texts."""
        return [word for piece in self.pieces if piece.operator != "author" for word in piece.words][:MAX_WORDS]

    @cached_property
    def loose_words(self) -> list[str]:
        """Those outside quotes, operators and `OR`."""
        loose = [first for first, *others in self.wanted if not (others or first.operator or first.is_quoted)]
        return [word for piece in loose for word in piece.words]

    @cached_property
    def names(self) -> dict[tuple[str, ...], str]:
        """For the parts of each name, such as Spider-Man, the name as it was typed."""
        texts = [words.normal(piece.text) for piece in self.pieces if piece.words and not piece.is_quoted]
        spelt = {tuple(words.split(name)): name for text in texts for name in words.NAME.findall(text)}
        return {parts: name for parts, name in spelt.items() if parts != (words.joined(name.lower()),)}

    @cached_property
    def is_question(self) -> bool:
        """A question's results need not have all of its words. Those of keywords must."""
        found = self.loose_words
        # A name counts as one word, and a word in a script without spaces has about four pairs of signs.
        count = sum(0.25 if words.is_unspaced(word) else 1 for word in found)
        count -= sum(len(parts) - 1 for parts in self.names)
        if self.has_question_mark or (count >= QUESTION_WORDS and words.asks(found)):
            return True
        has_stop_word = any(not words.stop_words(name).isdisjoint(found) for name in words.LISTS["stop"])
        return count >= SENTENCE_WORDS and (has_stop_word or any(map(words.is_unspaced, found)))

    @property
    def linked_address(self) -> str | None:
        """The address after `link:`, if nothing else is looked for."""
        return self.pieces[0].text if [piece.operator for piece in self.pieces] == ["link"] else None

    def unquoted(self) -> "Wording":
        return replace(self, wanted=[[replace(piece, is_quoted=False) for piece in choice] for choice in self.wanted])

    def taken_apart(self, unknown: Container[str]) -> "Wording":
        """Without the hyphens of each name whose parts, joined by spaces, are among these."""

        def parts(name: re.Match[str]) -> str:
            return name[0].replace("-", " ") if " ".join(words.split(name[0])) in unknown else name[0]

        def apart(piece: Piece) -> Piece:
            return piece if piece.operator else replace(piece, text=words.NAME.sub(parts, piece.text))

        return replace(self, wanted=[list(map(apart, choice)) for choice in self.wanted])

    @property
    def sites(self) -> list[str]:
        """Several sites mean any of them, with `OR` or without."""
        return [piece.text for choice in self.wanted if names_sites(choice) for piece in choice]

    def site_conditions(self) -> list[Condition]:
        unwanted = [piece.text for piece in self.unwanted if piece.operator == "site"]
        kinds = ((OneOf, self.sites), (NoneOf, unwanted))
        return [kind("hosts", tuple(map(site_label, texts))) for kind, texts in kinds if texts]


def names_sites(pieces: list[Piece]) -> bool:
    return all(piece.operator == "site" for piece in pieces)


def read(text: str) -> Wording:
    if len(text) > MAX_LETTERS:
        raise BadInput(f"The query has {len(text)} characters. Shorten it to {MAX_LETTERS}.")
    found = list(_PIECE.finditer(_HYPHEN.sub(" ", text.encode(errors="replace").decode())))
    wanted: list[list[Piece]] = []
    unwanted: list[Piece] = []
    follows_or = False
    for match in found:
        piece = _piece(match)
        is_or = match[0] == "OR" and bool(wanted) and match is not found[-1]
        if is_or or not (piece.words or match["address"]):
            pass
        elif match["minus"] and not _is_number_or_option(match[0]):
            unwanted.append(piece)
        elif follows_or:
            wanted[-1] = [*wanted[-1], piece][:MAX_WORDS]
        else:
            wanted.append([piece])
        follows_or = is_or
    return Wording(wanted[:MAX_WORDS], unwanted[:MAX_WORDS], text.rstrip().endswith(("?", "？")))


def _is_number_or_option(text: str) -> bool:
    """A row of consonants holds a command's options, as -xzf does, unless it is a known word, as in -pdf."""
    if _NUMBER_OR_OPTION.fullmatch(text):
        return True
    if not (row := _CONSONANTS.fullmatch(text)):
        return False
    return all(dictionary.rarity(row[1], language) == dictionary.UNKNOWN for language in ("en", "de"))


def _piece(match: re.Match[str]) -> Piece:
    if match["address"]:
        return Piece(match["target"].strip().strip(QUOTES), match["address"].lower(), span=match.span())
    text = match["quoted"] or _ADDRESS_START.sub("", match["bare"] or "")
    return Piece(text, (match["field"] or "").lower(), bool(match["quoted"]), match.span())
