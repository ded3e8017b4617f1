"""How many code blocks and table cells of two manuals come out of the Markdown unchanged, beside trafilatura's.

Both Markdowns are rendered back to HTML by markdown-it-py. A code block is unchanged if a block has the same lines and
indents; one that stands in a table, if a cell has those lines. A cell is unchanged if a cell has the same text apart
from white space, and that includes empty cells. The manuals are Debian's python3.11-doc and postgresql-doc-15. What
counts is everything in a page's own part, which their markup tells. Indexes and tables of contents are left out,
and so are line numbers, "¶" and zero-width spaces.
"""

import sys
import time
from collections import Counter

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from benchmarks.common import require, table
from benchmarks.finding.prose import DOCS
from kuhcrawl.extract.markdown import to_markdown
from kuhcrawl.extract.page import read_html

# The folder of each manual, and the parts of its pages that are not their own.
MANUALS = {
    "Python": ("python3.11/html", "body > :not(.document), .sphinxsidebar, .indextable, .contentstable"),
    "PostgreSQL": ("postgresql-doc-15/html", ".navheader, .navfooter, table.simplelist"),
}
RENDERER = MarkdownIt("commonmark").enable("table")


def main():
    require("trafilatura")
    rows = []
    for name, (folder, around) in MANUALS.items():
        files = sorted((DOCS / folder).rglob("*.html"))[:: 10 if "--quick" in sys.argv else 1]
        if not files:
            sys.exit(f"Missing: {DOCS / folder}. Install the Debian packages python3.11-doc and postgresql-doc-15.")
        for converter in (kuhcrawl, trafilatura):
            rows.append([name, converter.__name__, *measure(files, around, converter)])
    table(["manual", "", "code blocks", "unchanged", "cells", "unchanged", "CPU ms a page"], rows)


def kuhcrawl(body, url):
    html = read_html(body, url).html
    return to_markdown(html.content, html.base).text


def trafilatura(body, url):
    from trafilatura import extract

    return extract(body, url=url, output_format="markdown", include_links=True, include_comments=False) or ""


def measure(files, around, converter):
    totals, seconds = Counter(), 0
    for file in files:
        body = file.read_bytes()
        started = time.thread_time()
        markdown = converter(body, f"http://docs.example/{file.name}")
        seconds += time.thread_time() - started
        for kind, (wanted, missing) in compare(body, around, markdown).items():
            totals[kind] += wanted.total()
            totals[kind, "missing"] += missing.total()
    shares = [(totals[kind], f"{1 - totals[kind, 'missing'] / totals[kind]:.1%}") for kind in ("code", "cells")]
    return *shares[0], *shares[1], 1000 * seconds / len(files)


def compare(body, around, markdown):
    """For code and for cells: what the page has, and which of that the Markdown lacks."""
    page, rendered = LexborHTMLParser(body), LexborHTMLParser(RENDERER.render(markdown))
    for node in reversed(page.css(f"{around}, .headerlink, .linenos")):
        node.decompose()
    for node in rendered.css("br"):
        node.replace_with("\n")
    code, cells = (Counter(map(text, page.css(tags))) for text, tags in ((lines, "pre"), (letters, "td, th")))
    lost = code - Counter(map(lines, rendered.css("pre")))
    in_cells = "\n".join(cell.text() for cell in rendered.css("td, th"))
    lost -= Counter(block for block in map(lines, page.css("td pre")) if block in in_cells)
    return {"code": (code, lost), "cells": (cells, cells - Counter(map(letters, rendered.css("td, th"))))}


def lines(node):
    text = node.text().replace("\xa0", " ").replace("\u200b", "")
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")


def letters(node):
    return "".join(node.text().replace("\u200b", "").split())


if __name__ == "__main__":
    main()
