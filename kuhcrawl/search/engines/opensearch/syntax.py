"""How a plan and a selection are put to OpenSearch, which checks every condition itself."""

import math
from collections import Counter
from collections.abc import Iterable

from kuhcrawl.search.conditions import AllOf, AnyOf, Between, Condition, Has, Near, NoneOf, Not, OneOf, Says, label
from kuhcrawl.search.engines.engine import MAX_FACET_VALUES
from kuhcrawl.search.engines.opensearch import mapping
from kuhcrawl.search.engines.opensearch.mapping import Json
from kuhcrawl.search.plan import Plan, Selected, Selection, Variant, Word
from kuhcrawl.search.text import terms
from kuhcrawl.search.text.terms import Level

SHARD_FACET_VALUES = 1000  # A count can be too low only if the value is not among so many commonest of some shard.
BOOSTS = {"stems": 1.0, "named_stems": 0.7, "title_stems": 1.2}
MARK_BOOST = 100.0  # A page that defines a name, or has a run of stop words, comes before those with only its words.


def ranked(plan: Plan, limit: int) -> Json:
    """One query for all matches with their facets, in the order of BM25 times the prior."""
    sort = (plan.date_field,) if plan.by_date else ()
    body = selecting(Selection(plan.matching, sort=sort, limit=limit, facets=plan.facets))
    if plan.by_date or not plan.readings:
        return body
    readings: dict[str, list[Word]] = {}
    for word in (word for reading in plan.readings for word in reading.words):
        readings.setdefault(word.text, []).append(word)
    body["query"]["bool"]["should"] = list(map(_scored_word, readings.values()))
    body["query"] = {"function_score": {"query": body["query"], "field_value_factor": {"field": "prior"}}}
    body["sort"].insert(0, "_score")
    return body


def selecting(selection: Selection) -> Json:
    query: Json = {"filter": [_clause(condition) for condition in selection.conditions] or [{"match_all": {}}]}
    order = list(selection.sort)
    if spelt := selection.spelt:
        *whole, last = spelt.words
        required = [_any({"term": {field: word}} for field in spelt.fields) for word in whole]
        if spelt.last == "begun":
            required.append(_any({"prefix": {field: last}} for field in spelt.fields))
            query["should"] = {"prefix": {"typed.first": spelt.words[0]}}
        else:
            query["should"] = [_misspelt(last, field) for field in spelt.fields]
            query["minimum_should_match"] = 1
        query["filter"] = [*query["filter"], *required]
        order.append("_score")
    body: Json = {"size": selection.limit, "track_total_hits": True, "query": {"bool": query}}
    if selection.limit:
        body["from"] = selection.offset
        body["sort"] = [{name: "desc"} for name in dict.fromkeys([*order, "prior", "date"])]
        body["_source"] = selection.retrieve or True
    if selection.facets:
        sizes = {"size": MAX_FACET_VALUES, "shard_size": SHARD_FACET_VALUES}
        body["aggs"] = {name: {"terms": {"field": name, **sizes}} for name in selection.facets}
    return body


def selected(response: Json) -> Selected:
    facets = {
        name: Counter({str(bucket["key"]): bucket["doc_count"] for bucket in found["buckets"]})
        for name, found in response.get("aggregations", {}).items()
    }
    documents = [hit["_source"] for hit in response["hits"].get("hits", ())]
    return Selected(response["hits"]["total"]["value"], documents, facets)


def _scored_word(readings: list[Word]) -> Json:
    """A word counts in the best of its variants, in whichever language. The narrower ones all count alike."""
    variants = dict.fromkeys(variant for word in readings for variant in word.variants)
    queries = [_scored_variant(variant) for variant in variants if variant.kind != "narrower"]
    return {"dis_max": {"queries": queries, "boost": min(word.factor for word in readings)}}


def _scored_variant(variant: Variant) -> Json:
    if terms.is_mark(variant.terms[0]):
        return {"constant_score": {"filter": _clause(variant.at(Level.MENTIONED)), "boost": MARK_BOOST}}
    each = [
        _any({"term": {field: {"value": term, "boost": boost}}} for field, boost in BOOSTS.items())
        for term in variant.terms
    ]
    return {"bool": {"must": each, "boost": variant.factor / len(each)}}


def _misspelt(word: str, field: str) -> Json:
    """The fewer typos, the higher the score. Two are forgiven early, since one may be another ending."""
    return {"fuzzy": {field: {"value": word, "fuzziness": "AUTO:4,6", "rewrite": "top_terms_boost_10"}}}


def _any(clauses: Iterable[Json]) -> Json:
    return {"bool": {"should": list(clauses)}}


def _clause(condition: Condition) -> Json:
    match condition:
        case Has(wanted, least):
            fields = {Level.MUTED: ("stems", "muted_stems"), Level.TITLE: ("title_stems",)}.get(least, ("stems",))
            marks = list(filter(terms.is_mark, wanted))
            stems = [term for term in wanted if not terms.is_mark(term)]
            clauses: list[Json] = [{"terms": {field: stems}} for field in fields if stems]
            return _any([*clauses, {"terms": {"marks": marks}}] if marks else clauses)
        case Says(found):
            return {"match_phrase": {"words": mapping.phrase(found)}}
        case OneOf(field, values):
            return {"terms": {f"{field}.lower": [label(value) for value in values]}}
        case NoneOf(field, values):
            return _clause(Not(OneOf(field, values)))
        case Between(field, low, high):
            return {"range": {field: {side: end for side, end in (("gte", low), ("lte", high)) if math.isfinite(end)}}}
        case Near(lat, lon, radius_km):
            return {"geo_distance": {"distance": f"{radius_km}km", "points": {"lat": lat, "lon": lon}}}
        case AnyOf(conditions):
            return _any(map(_clause, conditions))
        case AllOf(conditions):
            return {"bool": {"filter": list(map(_clause, conditions))}}
        case Not(negated):
            return {"bool": {"must_not": _clause(negated)}}
