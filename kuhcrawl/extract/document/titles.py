"""The real title of a document. What its properties say is often only what the program made up."""

import re
from collections.abc import Iterable
from email.message import Message
from urllib.parse import unquote, urlsplit

from kuhcrawl.extract.clean import clean
from kuhcrawl.extract.document import Contents

MAX_TITLE_CHARS = 200

_FILE_ENDING = r"\.(?:doc[xm]?|dotx?|od[tpsg]|pp[ts]x?|xlsx?|pdf|rtf|txt|indd|qx[dp]|cdr|pub|dvi|tex|e?ps|pages|ai)$"
_MADE_UP = re.compile(
    rf"{_FILE_ENDING}|^microsoft (?:office )?(?:word|powerpoint|excel) -|^(?:https?://|www\.|file:|[a-z]:\\)|^\S+_\S+$"
    r"|^\W*(?:(?:word|powerpoint|microsoft|neues?|new|pdf)[ -])*(?:do[ck]umento?|pr[äeé]sentation|untitled|unbenannt"
    r"|ohne titel|kein folientitel|sans titre|namnlös|anonymous|unspecified|unknown|none|titel|title|folie|slide|layout"
    r"|scan|print|druck|vorlage|template|briefkopf|normal)(?: document)?[\W\d]*$",
    re.IGNORECASE,
)
_FILE_DETAILS = re.compile(r"\s*[(\[][^()\[\]]*\b(?:pdf|docx|odt|pptx|txt|[km]b)\b[^()\[\]]*[)\]]", re.IGNORECASE)
_CALL_TO_CLICK = re.compile(
    r"\b(?:hier|here|klicken|click|download(?:en|s)?|herunterladen|öffnen|open|view|ansehen|mehr|more|read|lesen|link"
    r"|datei|file|do[ck]ument|pdf|docx|odt|pptx|txt|als|as|zum|zur|the|this|[km]b)\b",
    re.IGNORECASE,
)
_SCRIPT = re.compile(r"\.(?:php\d?|as[hp]x?|jsp|cgi|cfm|do|pl|action)$", re.IGNORECASE)
_CODE = re.compile(r"\b(?:[\da-f]*\d[\da-f]*|(?:[a-z]*\d+[a-z]+){2,}\d*)\b", re.IGNORECASE)  # Hashes and ids.
_NAMELESS = re.compile(
    r"\b(?:get\w{0,10}|show|fetch|index|default|attachment|anhang|anlage|content|data|blob|raw|media|asset|upload|export"
    r"|output|print|scan|img|image|doc|te?mp|final|draft|copy|kopie|neu|new|original)\b",
    re.IGNORECASE,
)
_NAME = re.compile(r"[^\W\d_]{3}|[^\W\d_a-zA-Z]{2}")  # Two letters are a word in Chinese.
_WORD = re.compile(r"[^\W\d_]{2}")


def own_title(contents: Contents) -> str:
    """The title in the properties, or else the first heading. Empty if the document has neither."""
    paginated = any(part.anchor for part in contents.parts[:1])  # Its first bookmark is mostly "Contents".
    first_section = "" if paginated else next((part.title for part in contents.parts if part.title.strip()), "")
    titles = map(clean, (contents.title, contents.heading, first_section))
    return next(filter(_is_real, titles), "")


def title_from_links(texts: Iterable[str]) -> str:
    """The first text of a link that says more than "Download (PDF, 2 MB)"."""
    for text in texts:
        title = _FILE_DETAILS.sub("", text).strip()
        if _is_real(title) and _WORD.search(_CALL_TO_CLICK.sub("", title)):
            return title
    return ""


def title_from_file_name(url: str, content_disposition: str = "") -> str:
    """Empty if the name says nothing, as that of a script, a scanner's number or a hash does.

    >>> title_from_file_name("http://a.example/Satzung_f%C3%BCr_Hunde.pdf")
    'Satzung für Hunde'
    """
    headers = Message()
    headers["Content-Disposition"] = content_disposition
    address = urlsplit(url)
    name = unquote(headers.get_filename() or address.path.rstrip("/").rpartition("/")[2])
    if _SCRIPT.search(name) or (address.query and "." not in name and not headers.get_filename()):
        return ""
    words = re.sub(r"[_+]|(?<!\d)-|-(?!\d)", " ", re.sub(r"\.[A-Za-z]{2,4}$", "", name))
    title = clean(words)[:MAX_TITLE_CHARS]
    telling = _NAMELESS.sub("", _CALL_TO_CLICK.sub("", re.sub(r"\d+", " ", _CODE.sub("", title))))
    return title if _is_real(title) and _NAME.search(telling) else ""


def _is_real(title: str) -> bool:
    return len(title) <= MAX_TITLE_CHARS and _WORD.search(title) is not None and not _MADE_UP.search(title)
