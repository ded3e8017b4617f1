"""The spelling of a URL and its identity. All functions but `resolve` and `parse_typed` take resolved URLs."""

import re

from ada_url import join_url, normalize_url

from kuhcrawl.errors import BadInput

# Parameters that only tell where a visitor came from, or who they are. A prefix is not enough to go by: `pk_id` may be
# a primary key, and `utm_zone` part of a map's coordinates.
_TRACKING = (
    r"utm_(?:source|medium|campaign|term|content|id|name|source_platform|creative_format|marketing_tactic"
    r"|reader|referrer|brand|social|social-type|cid|viz_id|pubreferrer|swu)"  # Google Analytics
    r"|(?:pk|mtm)_(?:campaign|cpn|kwd|keyword|source|medium|content|cid)|mtm_(?:group|placement)|pk_vid"  # Matomo
    r"|at_(?:medium|campaign|campaign_type|creation|format|variant|custom[1-4]|link_id|link_origin|link_type|ptr_name"
    r"|bbc_team|emailtype|recipient_id|recipient_list|send_date)"  # AT Internet
    r"|ns_(?:campaign|mchannel|source|linkname|fee)|wt_(?:mc|zmc|cc[1-9])"  # Comscore and Webtrekk
    r"|fbclid|gclid|dclid|msclkid|yclid|ttclid|twclid|gbraid|wbraid|mc_cid|mc_eid|igshid|_ga|_gl|_hsenc|_hsmi"
    r"|phpsessid|jsessionid|aspsessionid[a-z]{0,8}|cfid|cftoken|oscsid|zenid"
)
# Under these names a value may as well be a search, a story's number or a talk at a conference. A session id is long,
# has digits and has no words.
_SESSION = (
    r"(?:session_?id|sessid)=(?=[a-z-]*\d)(?:[0-9a-z]{16,}|[0-9a-f-]{32,})"
    r"|(?:s|sid|session)=(?=[a-z]*\d)[0-9a-z]{24,}"
)
_NOISE = re.compile(rf"(?:{_TRACKING})(?:=|$)|(?:{_SESSION})$", re.IGNORECASE)
_PATH_SESSION = re.compile(
    r";(?:jsessionid=|phpsessid=|sid=(?=[^/?]{16}))[^/?]*|/\([A-Z]\([a-z0-9]{24}\)\)(?=/)", re.IGNORECASE
)
_INDEX_FILE = re.compile(r"/(?:index\.(?:html?|php)|default\.aspx?)$", re.IGNORECASE)
_NEEDS_CANONICAL_FORM = re.compile(r"[^A-Za-z0-9/._~-]")
_ROUTE = re.compile(r"[/!]+[^/!]")  # A bare "#/" or "#!" is the page itself.
_HOST_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?|\[[0-9a-f:]+\]")


def resolve(reference: str, base: str | None = None, *, keep_fragment: bool = False) -> str | None:
    """The absolute http(s) URL that a browser would open, without credentials; None if there is none.

    >>> resolve("../löwe.html#top", "http://Example.org/tiere/a/")
    'http://example.org/tiere/l%C3%B6we.html'

    A fragment is dropped unless it is a route.
    """
    try:
        url: str = join_url(base, reference) if base else normalize_url(reference)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    if "@" in url:
        scheme, _, authority, rest = url.split("/", 3)
        url = f"{scheme}//{authority.rpartition('@')[2]}/{rest}"
    return url if keep_fragment or "#" not in url else without_anchor(url)


def without_anchor(url: str) -> str:
    """The URL without a fragment that names a place in a page. A route (`#/` or `#!`) names a page, and so it stays.

    >>> without_anchor("http://example.org/#top"), without_anchor("http://example.org/#/games/memory#top")
    ('http://example.org/', 'http://example.org/#/games/memory')
    """
    page, _, fragment = url.partition("#")
    route = fragment.partition("#")[0]
    return f"{page}#{route}" if _ROUTE.match(route) else page


def parse_typed(text: str) -> str:
    """The URL that a person means by a full address or a bare domain."""
    text = text.strip()
    has_scheme = re.match(r"[a-z][a-z0-9+.-]*:(?!\d+(/|$))", text, re.IGNORECASE)
    url = resolve(text if has_scheme else f"http://{text}") if text and text[0] not in "/." else None
    if url and _HOST_NAME.fullmatch(name := host(url)) and (has_scheme or re.search(r"[.:]|^localhost$", name)):
        return url
    raise BadInput(f"{text[:200]!r} is not a web address. Write it like https://example.org/ or example.org.")


def key(url: str, *, keep_fragment: bool = False) -> str:
    """The identity of a URL: what is left without the spellings that lead to the same page.

    >>> key("https://www.example.org/a/index.html?utm_source=x&b=2&a=1#top")
    'example.org/a/?a=1&b=2'
    """
    if "#" in url and not keep_fragment:
        url = without_anchor(url)
    url, _, fragment = url.partition("#")
    _, _, authority, rest = url.split("/", 3)
    path, query = "/" + rest, ""
    if _NEEDS_CANONICAL_FORM.search(rest):
        from w3lib.url import canonicalize_url  # Few keys need it, and it would delay every command.

        path, _, query = canonicalize_url("http://h" + path)[len("http://h") :].partition("?")
        path = _PATH_SESSION.sub("", path)
        query = "&".join(pair for pair in query.split("&") if pair and not _NOISE.match(pair))
    if path[-1] != "/":
        path = _INDEX_FILE.sub("/", path)
    return f"{bare(authority)}{path}{query and '?' + query}{fragment and '#' + fragment}"


def bare(authority: str) -> str:
    """A host, with or without a port, less its `www.` and its final dot."""
    authority = authority.replace(".:", ":").rstrip(".")
    while authority.startswith("www.") and "." in authority[4:]:
        authority = authority[4:]
    return authority


def origin(url: str) -> str:
    """Scheme, host and port: what one robots.txt speaks for."""
    return url[: url.index("/", len("https://"))]


def host(url: str) -> str:
    """The host name or address, without the port."""
    authority = url.split("/", 3)[2]
    return authority if authority[-1] == "]" else authority.rsplit(":", 1)[0]


def authority(url: str) -> str:
    """The host and any port, as in the URL's key."""
    return bare(url.split("/", 3)[2])
