"""A children's engine: the notices for distress, what the starter list holds back, and changes of subject."""

import gzip
import json
import tomllib
from html import escape
from io import BytesIO
from itertools import combinations
from pathlib import Path
from random import Random

import feedparser

from benchmarks.common import corpus, table
from kuhcrawl import urls
from kuhcrawl.extract.page import read_page
from kuhcrawl.ingest.pages import describe
from kuhcrawl.ingest.subjects import has_changed
from kuhcrawl.search import distress
from kuhcrawl.search.children import WordFilter
from kuhcrawl.search.distress import phrases
from kuhcrawl.store import starter_list

FINDING = Path(__file__).parent / "finding"


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def gets_notice(query):
    return any(phrases.read(distress.shipped_phrases(code), code).are_in(query) for code in distress.LANGUAGES)


def sentences():
    """The searches that were written for this measure, by their language and their kind."""
    written = tomllib.loads((FINDING / "distress.toml").read_text())
    return {(code, kind): lines.splitlines() for code in written for kind, lines in written[code].items()}


def notices():
    sets = {" ".join(name): queries for name, queries in sentences().items()}
    lines = (FINDING / "child_questions.tsv").read_text().splitlines()[1:]
    sets["children's questions"] = [line.partition("\t")[0] for line in lines]
    for name, file in (("XQuAD", "expected.jsonl"), ("TyDi", "tydi-en/queries.jsonl")):
        sets[name] = [case["query"] for case in records(corpus() / "search" / file) if "query" in case]
    rows = []
    for name, queries in sets.items():
        wrong = [query for query in queries if gets_notice(query) != name.endswith("distress")]
        rows.append([name, len(queries), sum(map(gets_notice, queries)), "; ".join(wrong)])
    table(["searches", "number", "with a notice", "wrong"], rows)


def read(url, body):
    return describe(read_page(body, url, "text/html"), url) | {"url": url}


def real_pages():
    folders = [corpus() / "pages", corpus() / "pages-de"]
    cases = [(folder, case) for folder in folders for case in records(folder / "expected.jsonl")]
    return [read(case["url"], gzip.decompress((folder / case["file"]).read_bytes())) for folder, case in cases]


def held_by_starter_list(listed, pages):
    sets = {
        "Klexikon": [each | {"language": "de"} for each in records(corpus() / "search/klexikon.jsonl")],
        "Wikipedia passages": [each | {"language": "en"} for each in records(corpus() / "search/tydi-en/docs.jsonl")],
        "real pages": pages,
    }
    rows = []
    for name, texts in sets.items():
        held = [
            each["title"] for each in texts if listed.objections(f"{each['title']} {each['text']}", each["language"])
        ]
        rows.append([name, len(texts), len(held), "; ".join(held)])
    table(["texts", "number", "held by the starter list", "which"], rows)


def news_fronts():
    """Of each real feed, a front page with its older items and one with its newer ones. They have no menu."""
    for file in sorted((corpus() / "feeds/feedjira").glob("*.xml")):
        feed = feedparser.parse(BytesIO(file.read_bytes()))
        items = [f"<h2>{item.get('title')}</h2><p>{item.get('summary')}</p>" for item in feed.entries]
        if len(items) >= 4:
            head, half = f"<title>{feed.feed.get('title')}</title>", len(items) // 2
            yield [
                read("http://news.example/", (head + "".join(some)).encode()) for some in (items[half:], items[:half])
            ]


def redesigned(page):
    """Half of its text, under another title, with no description and none of its links."""
    text = page["text"][len(page["text"]) // 4 :][: len(page["text"]) // 2]
    return read(page["url"], f'<meta charset="utf-8"><title>Welcome</title><p>{escape(text)}</p>'.encode())


def changes_of_subject(listed, pages):
    """The corpus has one version of each page, so the second one is made from real pages."""
    pairs = list(combinations([page for page in pages if urls.site(page["url"]) != "archive.org"], 2))
    same_site = [(one, other) for one, other in pairs if urls.origin(one["url"]) == urls.origin(other["url"])]
    strangers = [(one, other) for one, other in pairs if urls.site(one["url"]) != urls.site(other["url"])]
    taken_over = Random(1).sample(
        [(one, other) for one, other in strangers if one["language"] == other["language"]], 1000
    )
    sets = {
        "a news front page on another day": list(news_fronts()),
        "a redesign": [(page, redesigned(page)) for page in pages],
        "another article of the same site, with its title": same_site,
        "another site's page (should be held)": [(one, other | {"url": one["url"]}) for one, other in taken_over],
    }
    rows = [[name, len(some), sum(has_changed(*pair, listed) for pair in some)] for name, some in sets.items()]
    table(["what a page becomes", "number", "held"], rows)


if __name__ == "__main__":
    notices()
    starter, corpus_pages = WordFilter([{"weights": starter_list.weights()}]), real_pages()
    held_by_starter_list(starter, corpus_pages)
    changes_of_subject(starter, corpus_pages)
