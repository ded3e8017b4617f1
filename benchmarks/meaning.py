"""Search by meaning across languages and for nonsense, wrong answers, and the nearest neighbours in Redis.

python -m benchmarks.meaning [--quick]

`benchmarks.relevance` has the order of the results.
"""

import random
import re
import sys
from dataclasses import replace

import numpy
import redis

from benchmarks import relevance
from benchmarks.common import scratch_store, server_cpu, table
from benchmarks.finding import models, prose
from kuhcrawl.frontier.neighbours import neighbours_of
from kuhcrawl.model.vectors import MAX_PASSAGES
from kuhcrawl.search.index import indexer
from kuhcrawl.search.meaning.nearest import NEAREST
from kuhcrawl.search.models.loading import EMBEDDER
from kuhcrawl.search.query import Query, search


def paragraphs(language):
    return [
        {"url": f"http://{line['id']}.example/", "title": "", "text": line["text"], "language": language}
        for line in prose.lines(f"xquad-{language}.jsonl")
    ]


def xquad_questions(language):
    return [line for line in prose.lines("expected.jsonl") if line["language"] == language]


def languages_and_nonsense(quick):
    """XQuAD's German questions, with only its English paragraphs among Klexikon's German articles."""
    articles = [article | {"language": "de"} for article in prose.lines("klexikon.jsonl")]
    asked = xquad_questions("de")[:: 30 if quick else 5]
    cases = [(line["query"], [f"http://{line['doc'].replace('de', 'en', 1)}.example/"]) for line in asked]
    judged = relevance.Judged("", "de", relevance.first_three, cases)
    chance = random.Random(0)

    def made_up():
        return "".join(chance.choice("bdfgklmnprstwz") + chance.choice("aeiou") for _ in range(chance.randint(3, 4)))

    forms = ["{}", "{} {}", "{} {} {} {}", "Was ist ein {}?", "why do {} {}"]
    nonsense = [form.format(*(made_up() for _ in range(4))) for form in forms * 40]
    with scratch_store() as store:
        prose.store_pages(store, articles + paragraphs("en"))
        indexer.rebuild(store)
        rows = []
        for name, asking in (("by words", store), ("with meaning", models.with_meaning(store))):

            def urls(text, asking=asking):
                return [hit["url"] for hit in search(asking, Query(text))["hits"]]

            rows.append((name, f"{judged.score(urls):.3f}", sum(bool(urls(text)) for text in nonsense)))
    table(["", f"of {len(cases)}, the English page in the first three", f"of {len(nonsense)} made up, with hits"], rows)


def answers(quick):
    """Some passages are left out, while others of their articles stay. A wrong answer lacks the labelled one."""
    documents, [tydi] = relevance.questions("tydi-en", "en")
    german = paragraphs("de")
    left_out = {url for _, right in tydi.cases[::2] for url in right} | {page["url"] for page in german[::3]}
    xquad = [(line["query"], [f"http://{line['doc']}.example/"], [line["answer"]]) for line in xquad_questions("de")]
    sets = {"tydi-en": [(text, right, tydi.answers[text]) for text, right in tydi.cases], "XQuAD de": xquad[::3]}
    with scratch_store() as store:
        prose.store_pages(store, [page for page in documents + german if page["url"] not in left_out])
        indexer.rebuild(store)
        store, rows = models.with_reranker(models.with_meaning(store)), []
        for name, cases in sets.items():
            for kind, is_left_out in (("with their passage", False), ("without it", True)):
                some = [case for case in cases if left_out.issuperset(case[1]) == is_left_out][:: 10 if quick else 1]
                shown = [(search(store, Query(text))["answer"], labelled) for text, _, labelled in some]
                right = [any(one in answer["text"] for one in labelled) for answer, labelled in shown if answer]
                shares = (sum(right) / len(some), (len(right) - sum(right)) / len(some))
                rows.append((f"{name}, {kind}", len(some), *(f"{share:.1%}" for share in shares)))
    table(["answers", "questions", "right", "wrong"], rows)


def neighbours(count):
    """Each document is one distinct run of words from real prose. The exact scan is on the unquantised vectors."""
    texts = {}
    for page in prose.filler(10 * count):
        found = re.findall(r"\S+", page["text"])
        texts |= dict.fromkeys(" ".join(found[start : start + 12]) for start in range(0, len(found) - 12, 100))
        if len(texts) >= count:
            break
    with scratch_store() as store:
        store = replace(store, config=replace(store.config, meaning=True))
        model, client = EMBEDDER.load(store.config), redis.Redis.from_url(store.servers.redis_url)
        matrix = numpy.array([model.vector(text) for text in list(texts)[:count]])
        nearest, memory, cpu = neighbours_of(store), client.info("memory")["used_memory"], server_cpu(store)["redis"]
        for start in range(0, count, 100):
            nearest.put({f"{number:016x}": [matrix[number].tobytes()] for number in range(start, start + 100)})
        memory, cpu = client.info("memory")["used_memory"] - memory, server_cpu(store)["redis"] - cpu

        asked = [model.vector(line["query"]) for line in xquad_questions("de")[::10] + xquad_questions("en")[5::10]]
        before = server_cpu(store)["redis"]
        found = [list(nearest.nearest(vector.tobytes(), NEAREST * MAX_PASSAGES).cosines)[:NEAREST] for vector in asked]
        searching = (server_cpu(store)["redis"] - before) / len(asked)
    exact = [[f"{number:016x}" for number in numpy.argsort(-matrix @ vector)[:NEAREST]] for vector in asked]
    pairs = list(zip(found, exact, strict=True))
    recalls = [numpy.mean([len({*one} & {*best[:top]}) / top for one, best in pairs]) for top in (10, NEAREST)]
    header = ["vectors", "bytes each", "Redis, ms to add one", "to search", "recall of the best 10", f"of {NEAREST}"]
    table(header, [(count, memory // count, 1000 * cpu / count, 1000 * searching, *map(float, recalls))])


def main():
    quick = "--quick" in sys.argv
    languages_and_nonsense(quick)
    answers(quick)
    neighbours(5000 if quick else 100_000)


if __name__ == "__main__":
    main()
