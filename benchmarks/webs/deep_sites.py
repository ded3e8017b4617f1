"""Three sites of real pages with their own words: Python's manual, and the corpus's German pages in two halves."""

import gzip
import re
import zlib

from benchmarks.common import corpus
from benchmarks.webs import manual

COUNT = 3

_LINK = re.compile(rb"""(<(?:a|area|link|base|i?frame)\b[^>]*?\s(?:href|src)\s*=\s*)("[^"]*"|'[^']*'|[^\s>]+)""", re.I)
_CANONICAL = re.compile(rb"<link\b[^>]*canonical[^>]*>|<base\b[^>]*>", re.I)


def pages(hosts):
    """A function from a host and a path to the packed page, or to None."""
    german = [gzip.decompress(file.read_bytes()) for file in sorted((corpus() / "pages-de").glob("*.html.gz"))]
    sites = dict(zip(hosts, [_manual(), _site_of(german[::2]), _site_of(german[1::2])], strict=True))
    packed = {(host, path): gzip.compress(body, 1) for host, site in sites.items() for path, body in site.items()}
    return lambda host, path: packed.get((host, path))


def _manual():
    """Its pages are served as they are."""
    site = {f"/{file.relative_to(manual.FOLDER)}": file.read_bytes() for file in manual.FOLDER.rglob("*.html")}
    return site | {"/": site["/index.html"]}


def _site_of(bodies):
    """The pages come from as many sites, so the links that stayed within each are turned to the pages of this one."""
    paths = ["/", *(f"/s{number % 5}/{number}.html" for number in range(1, len(bodies)))]
    return {path: _relinked(body, paths) for path, body in zip(paths, bodies, strict=True)}


def _relinked(body, paths):
    hosts = re.findall(rb"""href=["'](?:https?:)?//([^/"']+)""", body)
    own_host = max(sorted(set(hosts)), key=hosts.count, default=b"")

    def relink(link):
        target = link[2].strip(b"\"'")
        host = re.match(rb"(?:https?:)?//([^/]+)", target)
        leads_elsewhere = host[1] != own_host if host else re.match(rb"#|\w+:", target)
        return link[0] if leads_elsewhere else link[1] + f'"{paths[zlib.crc32(target) % len(paths)]}"'.encode()

    return _LINK.sub(relink, _CANONICAL.sub(b"", body))
