"""From text to words, and their spellings.

The search engine might neither stem nor tell å from a. So it sees only terms: stems in a spelling that it leaves alone.
"""

import re
import tomllib
import unicodedata
from collections import Counter
from functools import cache, lru_cache
from importlib.resources import files
from itertools import filterfalse

from xxhash import xxh3_64_hexdigest

from kuhcrawl.model import LANGUAGES

OTHER = "xx"  # Stands for every language without a stemmer.
LONGEST_WORD = 64
LISTS = tomllib.loads(files(__package__).joinpath("languages.toml").read_text("utf-8"))
_QUESTION_WORDS = frozenset(LISTS["question_words"].split())

# Japanese, Chinese, Thai, Lao, Burmese and Khmer are written without spaces, so each of their signs counts as a word.
UNSPACED = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
_LETTERS = rf"[^\W_{UNSPACED}]+"
_WORD = rf"[a-zA-Z](?:\+\+|#(?![^\W_]))|{_LETTERS}"  # C++ and C# are not C.
WORD = re.compile(rf"{_WORD}|[{UNSPACED}]")
# A name in several parts, such as Spider-Man, O’Brien, 8.848, os.path.join or __init__. Notepad++ is one too.
_FURTHER_PART = rf"(?:[-‐.'’]|_+|(?<=\d),(?=\d))_*+(?>{_LETTERS})"
NAME = re.compile(rf"(?<![^\W{UNSPACED}])_*+(?>{_LETTERS})(?:{_FURTHER_PART})*+_*(?:(?<=\w\w)\+\+)?")
_RUN = re.compile(f"[{UNSPACED}]{{2,}}")
_WORD_OR_RUN = re.compile(f"{_WORD}|[{UNSPACED}]+")
_CONNECTORS = re.compile("[-‐.'’_,]")
_DECIMAL = re.compile(r"\d[-.,]\d")
_THOUSANDS = re.compile(r"\d{1,3}(?:[.,'’]\d{3})+")
_SPACES = bytes(code if code > 127 or chr(code).isalnum() or chr(code) in "-.'_,+#" else 32 for code in range(256))
# Letters in their own right are spelled out, as their readers do on a foreign keyboard. Other accents are dropped.
_SPELLED = {"ä": "ae", "æ": "ae", "ö": "oe", "ø": "oe", "œ": "oe", "ü": "ue", "å": "aa", "ß": "ss", "ñ": "nn", "ł": "l"}
_ACCENTS = re.compile("[\u0300-\u036f]")
_PLAIN = re.compile("[a-z0-9]+|[а-я]+")
_SOUNDS = {
    "aeu": "oi", "eu": "oi", "ei": "ai", "ey": "ai", "ay": "ai", "ae": "e", "ue": "i", "ie": "i", "y": "i", "j": "i",
    "aa": "o", "sch": "s", "chs": "ks", "x": "ks", "tz": "s", "ts": "s", "z": "s", "pf": "f", "ph": "f", "v": "f",
    "w": "f", "qu": "kf", "c": "k", "g": "k", "d": "t", "b": "p", "h": "",
}  # fmt: skip
_SOUND = re.compile("|".join(_SOUNDS))
_DOUBLE = re.compile(r"(.)\1+")
_VARIANTS = {
    "ae": "(?:ae|[äæ])", "oe": "(?:oe|[öøœ])", "ue": "(?:ue|ü)", "aa": "(?:aa|å)", "ss": "(?:ss|ß)", "nn": "(?:nn|ñ)",
}  # fmt: skip
_VOWELS = {"a": "aáàâä", "e": "eéèêë", "i": "iíìîï", "o": "oóòôö", "u": "uúùûü", "c": "cç", "е": "её", "и": "ий"}
_LETTER = re.compile("|".join([*_VARIANTS, "."]))


def normal(text: str) -> str:
    """Text with composed accents, and without ligatures and soft hyphens."""
    return unicodedata.normalize("NFKC", text.replace("\xad", ""))


def split(text: str) -> list[str]:
    """The words of a text, in lower case."""
    return WORD.findall(normal(text).lower())


def split_query(text: str) -> list[str]:
    """Like `split`, but a run of signs without spaces gives its pairs, since those tell more than single signs."""
    found: list[str] = []
    for word in _WORD_OR_RUN.findall(normal(text).lower()):
        found += _pairs(word) if _RUN.match(word) else [word]
    return found


def joined(name: str) -> str:
    """One spelling for a name in lower case, however its parts are connected.

    >>> joined("spider-man"), joined("8.848"), joined("3.11"), joined("__init__")
    ('spiderman', '8848', '3.11', '__init__')
    """
    if _THOUSANDS.fullmatch(name):
        return _CONNECTORS.sub("", name)
    if _DECIMAL.search(name):
        return name.replace(",", ".")
    return name if name.startswith("__") and name.endswith("__") else _CONNECTORS.sub("", name)


def joined_words(text: str) -> list[str]:
    """The words that a text has beyond those of `split`: its names, joined, and its pairs of signs without spaces.

    >>> joined_words("Call sys.exc_info")
    ['sysexcinfo', 'excinfo']
    """
    return [word for piece in normal(text).lower().split() if not _is_plain(piece) for word in _analysed(piece)[1]]


def count(text: str) -> tuple[Counter[str], Counter[str]]:
    """Count `split` and `joined_words`, in a third of the time. Only what has odd signs goes through the patterns."""
    data = normal(text).lower().encode().translate(_SPACES).replace(b". ", b" ").replace(b", ", b" ")
    counts, joined_counts = Counter(data.decode().split()), Counter[str]()
    may_be_unspaced = any(
        lead in data for lead in (0xE0, 0xE1, *range(0xE3, 0xEA))
    )  # These start such a sign in UTF-8.
    odd = {
        piece: counts.pop(piece) for piece in list(filterfalse(_is_plain if may_be_unspaced else str.isalnum, counts))
    }
    for piece, times in odd.items():
        found, joined_found = _analysed(piece)
        for word in found:
            counts[word] += times
        for word in joined_found:
            joined_counts[word] += times
    return counts, joined_counts


def is_unspaced(word: str) -> bool:
    return bool(_RUN.match(word + word))


def _is_plain(piece: str) -> bool:
    return piece.isalnum() and (piece.isascii() or not re.search(f"[{UNSPACED}]", piece))


def _analysed(piece: str) -> tuple[list[str], list[str]]:
    """The words and the joined words of a piece of text without spaces. A dotted name is also found by its end."""
    found = WORD.findall(piece)
    if len(found) < 2 and "__" not in piece and "++" not in piece:
        return found, []
    names = []
    for name in NAME.findall(piece):
        segments = [] if _DECIMAL.search(name) else name.split(".")
        spellings = dict.fromkeys([name, ".".join(segments[-2:]), *segments[-1:]])
        names += [joined(spelling) for spelling in spellings if spelling and not spelling.isalnum()]
    pairs = [pair for run in _RUN.findall(piece) for pair in _pairs(run)]
    return found, [name for name in names if name not in found] + pairs


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def fold(word: str) -> str:
    """One spelling for all ways to type a lower-case word.

    >>> fold("fußball"), fold("bär"), fold("år"), fold("café")
    ('fussball', 'baer', 'aar', 'cafe')
    """
    if word.isascii():
        return word
    for letter, spelled in _SPELLED.items():  # For a whole text, this is ten times as fast as `str.translate`.
        word = word.replace(letter, spelled)
    return word if word.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", word))


@lru_cache(maxsize=20_000)
def plain(word: str) -> str:
    """A word folded, or else as a hash: the engine would cut up other scripts, and refuses very long words."""
    folded = fold(word)
    return folded if len(folded) <= LONGEST_WORD and _PLAIN.fullmatch(folded) else xxh3_64_hexdigest(folded.encode())


@lru_cache(maxsize=1000)
def pattern(folded: str, between: str = "") -> str:
    """A regular expression for the usual spellings that fold to this, and a few more. It saves folding a whole text."""

    def variants(letter: re.Match[str]) -> str:
        if letter[0] in _VARIANTS:
            return _VARIANTS[letter[0]]
        return f"[{_VOWELS[letter[0]]}]" if letter[0] in _VOWELS else re.escape(letter[0])

    return between.join(map(variants, _LETTER.finditer(folded)))


@lru_cache(maxsize=5000)
def sound(term: str) -> str:
    """A spelling that is the same for terms which a child may take for each other.

    >>> sound("vulkan") == sound("fulkahn")
    True
    """
    # The engine counts a wrong first letter as two typos, so all sounds start alike.
    return "0" + _DOUBLE.sub(r"\1", _SOUND.sub(lambda match: _SOUNDS[match[0]], term))


def asks(words: list[str]) -> bool:
    """Whether these words begin like a question."""
    return bool(words) and words[0] in _QUESTION_WORDS


@cache
def stop_words(language: str) -> frozenset[str]:
    listed = LISTS["stop"].get(language, "").split()
    return frozenset([*listed, *(map(fold, listed) if language == "de" else ())])


def analyser(language: str | None, sample: str, fallback: str = OTHER) -> str:
    """The language whose stemmer reads a text. If none is stated, the sample's stop words may tell."""
    if language:
        return language if language in LANGUAGES else OTHER
    likely = languages_of(split(sample), least=1 if fallback == OTHER else 2)
    return likely[0] if likely and fallback not in likely else fallback


def languages_of(words: list[str], least: float = 2) -> list[str]:
    """The languages that a sentence may be in, the likeliest first. Each has at least so many stop words in it."""
    counts = {language: sum(word in stop_words(language) for word in words) for language in LANGUAGES}
    least = max(least, max(counts.values()) * 0.65)
    return sorted((language for language in counts if counts[language] >= least), key=lambda name: -counts[name])
