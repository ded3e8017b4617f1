"""A children's engine: the notices for distress, what the starter list holds back, and changes of subject."""

import json
import tomllib
from pathlib import Path

from benchmarks.common import corpus, table
from kuhcrawl.search import distress
from kuhcrawl.search.distress import phrases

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


if __name__ == "__main__":
    notices()
