"""Is the right document first? kuhcrawl's API beside stock Meilisearch and plain BM25.

python -m benchmarks.relevance [--quick] [--engines]

With --engines it compares kuhcrawl on Meilisearch with kuhcrawl on OpenSearch instead.

Queries are asked with `lang`. BM25 scores all documents on Snowball stems. A typo is one slip in the question's longest
word. The child's questions were written from the articles' titles alone.
"""

import math
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy
import Stemmer

from benchmarks.common import scratch_store, table
from benchmarks.finding import models, prose
from benchmarks.servers.opensearch_nodes import OpenSearchNodes
from benchmarks.webs import manual
from kuhcrawl.search.index import indexer
from kuhcrawl.search.query import Query, search


class BM25:
    """Over all documents of a language, on Snowball stems."""

    def __init__(self, documents, language):
        self.stem = Stemmer.Stemmer(language).stemWords
        counts = {
            page["url"]: Counter(self.terms(f"{page['title']} {page['text']}"))
            for page in documents
            if page["language"] == language
        }
        self.urls, postings = list(counts), defaultdict(list)
        mean = sum(terms.total() for terms in counts.values()) / len(counts)
        for number, terms in enumerate(counts.values()):
            norm = 1.2 * (0.25 + 0.75 * terms.total() / mean)
            for term, count in terms.items():
                postings[term].append((number, count * 2.2 / (count + norm)))
        self.postings = {term: numpy.array(found).T for term, found in postings.items()}

    def terms(self, text):
        return self.stem(re.findall(r"\w+", text.lower()))

    def search(self, text):
        scores = numpy.zeros(len(self.urls))
        for numbers, weights in (self.postings[term] for term in set(self.terms(text)) if term in self.postings):
            rarity = math.log(1 + (len(self.urls) - len(numbers) + 0.5) / (len(numbers) + 0.5))
            scores[numbers.astype(int)] += rarity * weights
        return [self.urls[number] for number in numpy.argsort(-scores, kind="stable")[:10] if scores[number]]


def with_typo(text, chance):
    """One letter of the longest word is dropped, doubled, replaced, or swapped with the next."""
    word = max(re.findall(r"[^\W\d]+", text), key=len)
    at = chance.randrange(len(word) - 1)
    other = chance.choice([letter for letter in "abcdefghiklmnoprstuw" if letter != word[at].lower()])
    slip = chance.choice([word[at + 1], word[at] + word[at : at + 2], other + word[at + 1], word[at + 1] + word[at]])
    return text.replace(word, word[:at] + slip + word[at + 2 :], 1)


def first(found, right):
    return float(any(url in right for url in found[:1]))


def first_three(found, right):
    return float(any(url in right for url in found[:3]))


def mrr(found, right):
    return next((1 / place for place, url in enumerate(found[:10], 1) if url in right), 0.0)


def ndcg(found, right):
    gain = sum(1 / math.log2(place + 1) for place, url in enumerate(found[:10], 1) if url in right)
    return gain / sum(1 / math.log2(place + 1) for place in range(1, min(len(right), 10) + 1))


@dataclass
class Judged:
    """Queries in one language, each with the URLs that are right for it."""

    name: str
    language: str
    measure: Callable
    cases: list
    answers: dict | None = None  # For each query, the labelled answers.

    def score(self, search, step=1):
        cases = self.cases[::step]
        return sum(self.measure(search(text), right) for text, right in cases) / len(cases)


def xquad_and_klexikon():
    chance, documents, sets = random.Random(0), [], []
    for language in ("de", "en"):
        documents += [
            {"url": f"http://{line['id']}.example/", "title": "", "text": line["text"], "language": language}
            for line in prose.lines(f"xquad-{language}.jsonl")
        ]
        asked = [
            (line["query"], [f"http://{line['doc']}.example/"])
            for line in prose.lines("expected.jsonl")
            if line["language"] == language
        ]
        mistyped = [(with_typo(text, chance), right) for text, right in asked]
        sets.append(Judged(f"XQuAD {language}, MRR@10", language, mrr, asked))
        sets.append(Judged(f"XQuAD {language} with a typo, MRR@10", language, mrr, mistyped))
    articles = {article["title"]: article | {"language": "de"} for article in prose.lines("klexikon.jsonl")}
    for name, file, measure in (
        ("a child's titles, first", "child_titles.tsv", first),
        ("a child's questions, in the first three", "child_questions.tsv", first_three),
        ("further ones, in the first three", "child_questions_2.tsv", first_three),
    ):
        lines = (Path(__file__).parent / "finding" / file).read_text("utf-8").splitlines()
        rows = [line.split("\t") for line in lines[1:]]
        sets.append(Judged(name, "de", measure, [(typed, [articles[title]["url"]]) for typed, title in rows]))
    return documents + list(articles.values()), sets


def questions(name, language):
    """A collection whose questions were asked without a look at the answer."""
    documents = [
        {"url": f"http://p{line['id']}.example/", "title": line["title"], "text": line["text"], "language": language}
        for line in prose.lines(f"{name}/docs.jsonl")
    ]
    cases = [
        (line["query"], [f"http://p{number}.example/" for number in line["docs"]])
        for line in prose.lines(f"{name}/queries.jsonl")
    ]
    answers = {line["query"]: line["answers"] for line in prose.lines(f"{name}/queries.jsonl") if "answers" in line}
    return documents, [Judged(f"{name}, nDCG@10", language, ndcg, cases, answers)]


def measure(documents, sets, quick, with_stock=False, with_model=True):
    with scratch_store() as store:
        prose.store_pages(store, documents)
        indexer.rebuild(store)
        if with_stock:
            prose.index_raw(store, documents)
        bm25 = {language: BM25(documents, language) for language in {judged.language for judged in sets}}
        with prose.api() as api:

            def row(judged):
                language = judged.language
                engines = [
                    lambda text: [hit["url"] for hit in api("search", q=text, lang=language)["hits"]],
                    lambda text: [hit["url"] for hit in api("search", q=text)["hits"]],
                    bm25[language].search,
                    lambda text: [hit["url"] for hit in prose.search_raw(store, text, filter=f"language = {language}")],
                ]
                step = 10 if quick and len(judged.cases) > 1000 else 1
                scores = [f"{judged.score(search, step):.3f}" for search in engines[: 3 + with_stock]]
                return judged.name, len(judged.cases[::step]), *scores

            header = [f"{len(documents):,} documents", "queries", "by words", "without lang", "BM25", "Meilisearch"]
            table(header[: 5 + with_stock], [row(judged) for judged in sets])
        if with_model:
            models.measure(store, sets, bm25, quick)


def measure_manual(package, quick):
    """Crawl a manual, and search for a sample of the names that it defines, in full and by their last part."""
    folder = manual.MANUALS[package]
    names = manual.defined_names(folder)
    with scratch_store() as store:
        manual.crawl(store, folder)
        pages = list(store.db.pages.find({"state": "live"}))
        bm25, rows = BM25(pages, "en"), []
        meaning = models.with_meaning(store)
        for kind, defined in (("whole names", names), ("short names", manual.short_names(names))):
            cases = random.Random(0).sample(sorted(defined.items()), min(len(defined), 200 if quick else 1000))
            with prose.api() as api:
                firsts = [next(iter(api("search", q=name)["hits"]), None) for name, _ in cases]
            paths = [(map(manual.path_of, bm25.search(name)), manual.path_of(url)) for name, url in cases]
            peer = sum(first(list(found), [right]) for found, right in paths) / len(cases)
            fused = [next(iter(search(meaning, Query(name))["hits"]), None) for name, _ in cases]
            rows.append((kind, len(cases), *manual.shares(cases, firsts), *manual.shares(cases, fused), peer))
        shares = ["its page first", "with its anchor", "first with meaning", "with its anchor"]
        table([f"{len(pages):,} pages of {package}", "queries", *shares, "BM25"], rows)


def compare_engines(quick):
    """The same pages in both engines. OpenSearch has two shards, each of which has its own counts of the terms."""

    def score_sets(sets, store):
        def found(language, text):
            return [hit["url"] for hit in search(store, Query(text, lang=language))["hits"]]

        rows = []
        for judged in sets:
            step = 4 if quick and len(judged.cases) > 1000 else 1
            rows.append((judged.name, len(judged.cases[::step]), judged.score(partial(found, judged.language), step)))
        return rows

    def score_names(store):
        cases = random.Random(0).sample(sorted(manual.defined_names().items()), 200 if quick else 1000)
        page, anchor = manual.shares(cases, [next(iter(search(store, Query(name))["hits"]), None) for name, _ in cases])
        return [("a name's page, first", len(cases), page), ("and with the name's own anchor", len(cases), anchor)]

    collections = [questions("swefaq", "sv"), questions("tydi-en", "en"), xquad_and_klexikon()]
    steps = [(partial(prose.store_pages, documents=pages), partial(score_sets, sets)) for pages, sets in collections]
    with scratch_store() as store, OpenSearchNodes() as nodes:
        settings = replace(store.config, opensearch_url=nodes.url, opensearch_shards=2, opensearch_replicas=0)
        for fill, score in [*steps, (manual.crawl, score_names)]:
            store.db.pages.delete_many({})
            indexer.rebuild(store)  # This moves the index back to Meilisearch, to which the crawl is set.
            fill(store)
            columns = []
            for on_engine in (store, replace(store, config=settings)):
                indexer.rebuild(on_engine)
                columns.append(score(on_engine))
            pairs = zip(*columns, strict=True)
            rows = [(*one[:2], f"{one[2]:.3f}", f"{other[2]:.3f}", f"{other[2] - one[2]:+.3f}") for one, other in pairs]
            table(["set", "queries", "on Meilisearch", "on OpenSearch", "difference"], rows)


def main():
    quick = "--quick" in sys.argv
    if "--engines" in sys.argv:
        compare_engines(quick)
        return
    documents, sets = xquad_and_klexikon()
    measure(documents, sets, quick, with_stock=True)
    measure(*questions("tydi-en", "en"), quick)
    measure(*questions("swefaq", "sv"), quick)
    for package in manual.MANUALS:
        measure_manual(package, quick)
    measure(documents + list(prose.filler(2000 if quick else 50_000)), sets, quick, with_model=False)


if __name__ == "__main__":
    main()
