import json

import pytest

from kuhcrawl.search.index import indexer
from kuhcrawl.search.query import Query, search


@pytest.mark.slow
@pytest.mark.parametrize(("language", "least"), [("de", 0.9), ("en", 0.92)])
def test_real_questions_find_their_paragraph(engine, corpus, language, least):
    """Every tenth question, so the bar is lower than for all of them in benchmarks/relevance.py."""

    def lines(name):
        return [json.loads(line) for line in (corpus / "search" / name).read_text("utf-8").splitlines()]

    for paragraph in lines(f"xquad-{language}.jsonl"):
        engine.page(paragraph["id"], "", paragraph["text"], language=language)
    indexer.catch_up(engine.store)
    ranks = []
    for case in [case for case in lines("expected.jsonl") if case["language"] == language][::10]:
        found = [hit["site"].removesuffix(".example") for hit in search(engine.store, Query(case["query"]))["hits"]]
        ranks.append(1 / (found.index(case["doc"]) + 1) if case["doc"] in found else 0)
    assert sum(ranks) / len(ranks) >= least
