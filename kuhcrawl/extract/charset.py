"""Finds the encoding of a page. Declarations are often wrong, so the bytes have the last word."""

import codecs
import re
import unicodedata
from collections import Counter
from functools import cache

from resiliparse.parse.encoding import detect_encoding
from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding, read_bom, resolve_encoding

_USUAL = (
    "cp1250",
    "iso8859-2",
    "cp1251",
    "koi8-r",
    "iso8859-5",
    "cp866",
    "iso8859-15",
    "cp1257",
    "cp1254",
    "mac-roman",
)
_MULTIBYTE = ("cp932", "shift", "euc", "gb", "big5", "cp949", "cp950")
_ALPHABETS = tuple(
    frozenset(letters + letters.upper())
    for letters in (
        "äöüßé", "æøåéóòô", "åäöéšž", "àâçéèêëîïôœùûüÿ", "áéíóúüñ", "àèéìíòóù", "áâãàçéêíóôõú", "áéíóúèëïöü",
        "áðéíóúýþæö", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "ąćęłńóśźż", "áéíóöőúüű", "čćđšž", "ăâîşţ",
        "äöõüšž", "ąčęėįšųūž", "āčēģīķļņšūž", "çğıİöşüâ", "абвгдеёжзийклмнопрстуфхцчшщъыьэюяіїєґў",
    )
)  # fmt: skip
_SIGNS = frozenset("\xa0\xad«»„“”‚‘’–—…•·°§©®™€£№´×")
_FOREIGN_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][\x80-\xffA-Za-z]{0,40}")
_UTF8_LETTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
_STRAY = re.compile("[\udc80-\udcff]+")
_HIGH = bytes(range(128, 256))
_SAMPLE_BYTES = 200_000


def to_utf8(body: bytes, content_type: str = "") -> tuple[bytes, str]:
    """The page as valid UTF-8, and the encoding that it came in."""
    encoding, mark = ("utf-32", b"") if body.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)) else read_bom(body)
    body = body[len(mark or b"") :]
    if encoding in (None, "utf-8"):
        encoding = _wide(body)
    if encoding is None and b"\x1b$B" in body[:_SAMPLE_BYTES] and body.isascii():
        encoding = "iso2022_jp"
    if encoding is None:
        try:
            return body[: _utf8_length(body)], "utf-8"
        except UnicodeDecodeError:
            encoding = _choose(body[:_SAMPLE_BYTES] if not body[:_SAMPLE_BYTES].isascii() else body, content_type)
    if encoding == "utf-8":
        text = _STRAY.sub(_as_cp1252, body.decode(errors="surrogateescape"))
        return text.encode(), encoding
    return body.decode(encoding, "replace").encode(), encoding


def _utf8_length(body: bytes) -> int:
    """Without a character that was cut off at the end. In pieces, since those of plain ASCII are quick."""
    end = 0
    while used := codecs.utf_8_decode(body[end : end + 4096], "strict", False)[1]:
        end += used
    return end


def _as_cp1252(stray: re.Match[str]) -> str:
    return stray[0].encode(errors="surrogateescape").decode("cp1252", "replace")


def _wide(body: bytes) -> str | None:
    """UTF-16 without a byte order mark: in markup, every second byte is zero."""
    even, odd = body[0:200:2].count(0), body[1:200:2].count(0)
    if max(even, odd) > len(body[:200]) / 4 and min(even, odd) <= 2:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _choose(body: bytes, content_type: str) -> str:
    """The encoding, of those declared, detected or usual, in which the words look most like one language."""
    sample = b" ".join(_FOREIGN_WORD.findall(body)[:400])
    stray = _UTF8_LETTER.sub(b"", sample)
    if len(sample) - len(stray) >= 2 * (len(stray) - len(stray.translate(None, _HIGH))):
        return "utf-8"  # With some text pasted in from elsewhere.
    declared = [http_content_type_encoding(content_type), html_body_declared_encoding(body)]
    detected = resolve_encoding(detect_encoding(body, html5_compatible=False) or "")
    scores: dict[str, float] = {}
    for encoding in (*declared, "cp1252", detected, *_USUAL):
        if encoding and encoding not in scores and not encoding.startswith("utf"):
            # Servers declare Latin-1 by default; any other declaration was somebody's choice.
            trust = (0.1 if encoding == "cp1252" else 0.25) if encoding in declared else 0
            if encoding == "cp1252" and not trust:  # The likeliest, by as much as one letter is worth.
                trust = min(0.1, 1 / (len(sample) - len(sample.translate(None, _HIGH))))
            score = _plausibility(sample.decode(encoding, "replace"))
            if encoding.startswith(_MULTIBYTE):
                text = body.decode(encoding, "replace")
                score = 1.05 - 20 * (text[:-1].count("\ufffd") / len(sample)) if len(sample) > 12 else 0
            scores[encoding] = score + (trust if score > 0.7 else trust / 10)
    return max(scores, key=scores.__getitem__)


def _plausibility(text: str) -> float:
    """The share of characters beyond ASCII that are common signs, or letters of one alphabet in well-formed words."""
    letters: Counter[str] = Counter()
    for word in re.findall(r"[^\W\d_]+", text):
        foreign = [letter for letter in word if letter > "\x7f"]
        latin = sum(_script(letter) == "LATIN" for letter in foreign)
        all_accents = latin == len(word) > 2 or latin > 5
        mixed_scripts = latin < len(foreign) < len(word)
        if not (all_accents or mixed_scripts) and (word.isupper() or word[1:] == word[1:].lower()):
            letters.update(foreign)
    scripts: Counter[str] = Counter()
    for letter, count in letters.items():
        scripts[_script(letter)] += count
    fits = [sum(count for letter, count in letters.items() if letter in alphabet) for alphabet in _ALPHABETS]
    fit = max(*fits, *(scripts[name] for name in ("GREEK", "HEBREW", "ARABIC", "THAI")))
    capitals = sum(count for letter, count in letters.items() if letter.isupper())
    signs = sum(sign in _SIGNS for sign in re.sub(r"(?<=\w)[©®«»§°](?=\w)", "", text))
    return (fit - capitals / 20 + signs + (letters.total() - fit) / 2) / max(1, sum(char > "\x7f" for char in text))


@cache
def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
