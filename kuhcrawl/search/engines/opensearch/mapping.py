"""How a search document and a query are put to OpenSearch.

Each term is indexed with its weight in the place of its frequency, like `igel|47;roll|12;`. The weights are already
BM25's term part, so OpenSearch adds the rarity and ranks all matches by the formula that `ranking.match` refines.
"""

import math
import re
from collections import Counter
from typing import Any, cast, get_type_hints

from kuhcrawl.model.search import Description, SearchDocument
from kuhcrawl.search.conditions import AllOf, AnyOf, Between, Condition, Near, NoneOf, Not, OneOf, label
from kuhcrawl.search.engines.engine import MAX_FACET_VALUES, EngineQuery, EngineResult, Schema
from kuhcrawl.search.text import terms

Json = dict[str, Any]

LAYOUT = "1"  # Count up whenever an index that this module has made no longer suits it.
WEIGHTED = ("head", "body")
SHARD_FACET_VALUES = 1000  # A count can be too low only if the value is not among so many commonest of some shard.
_WEIGHT = re.compile(r"\|\d+")
_NUMBERS = {int: "long", float: "double", list[int]: "long", list[float]: "double"}

SETTINGS: Json = {
    "refresh_interval": "30s",  # Each write ends with a refresh of its own.
    "query.parse.allow_unmapped_fields": False,  # A filter that an older index lacks must fail, not find nothing.
    # With such a large k1 the frequency does not saturate a second time.
    "similarity": {"default": {"type": "BM25", "k1": 10_000, "b": 0}},
    "analysis": {
        "tokenizer": {"semicolons": {"type": "char_group", "tokenize_on_chars": [";"]}},
        "filter": {"first": {"type": "limit", "max_token_count": 1}},
        "analyzer": {
            "terms": {"tokenizer": "semicolons"},
            "weighted_terms": {"tokenizer": "semicolons", "filter": ["delimited_term_freq"]},
            "first_term": {"tokenizer": "semicolons", "filter": ["first"]},
        },
    },
}


def mapping(schema: Schema, stamp: str) -> Json:
    properties: Json = {name: _filtered_field(name) for name in (*schema.filterable, *schema.sortable)}
    text = {"type": "text", "analyzer": "terms", "index_options": "freqs", "norms": False}
    for name in schema.searchable:
        properties[name] = (
            text | {"analyzer": "weighted_terms", "search_analyzer": "terms"} if name in WEIGHTED else text
        )
    completed = text | {"index_prefixes": {"min_chars": 1, "max_chars": 4}}
    properties["typed"] = completed | {"fields": {"first": completed | {"analyzer": "first_term"}}}
    properties["points"] = {"type": "geo_point", "ignore_malformed": True}
    return {"dynamic": False, "_meta": {"stamp": stamp}, "properties": properties}


def to_source(document: SearchDocument) -> Json:
    source: Json = dict(document)
    if "weights" in document:
        source["head"], source["body"] = terms.with_weights(document)
    if "lat" in document:
        source["points"] = list(zip(document["lon"], document["lat"], strict=True))
    return source


def from_source(source: Json) -> SearchDocument:
    source.pop("points", None)
    for name in source.keys() & WEIGHTED:
        source[name] = _WEIGHT.sub("", source[name])
    return cast(SearchDocument, source)


def request(query: EngineQuery) -> Json:
    required, preferred = _term_clauses(query)
    filters = [_clause(condition) for condition in query.conditions]
    body: Json = {"size": query.limit, "track_total_hits": True}
    body["query"] = {"bool": {"must": required or {"match_all": {}}, "should": preferred, "filter": filters}}
    if query.limit:
        order = dict.fromkeys([*query.sort, *["_score"] * bool(query.terms), "prior", "date"])
        body["sort"] = [{name: "desc"} for name in order]
        body["_source"] = query.retrieve or True
    if query.facets:
        sizes = {"size": MAX_FACET_VALUES, "shard_size": SHARD_FACET_VALUES}
        body["aggs"] = {name: {"terms": {"field": name, **sizes}} for name in query.facets}
    return body


def result(response: Json) -> EngineResult:
    documents = [from_source(hit["_source"]) for hit in response["hits"].get("hits", ())]
    facets = {
        name: Counter({str(bucket["key"]): bucket["doc_count"] for bucket in found["buckets"]})
        for name, found in response.get("aggregations", {}).items()
    }
    return EngineResult(response["hits"]["total"]["value"], documents, facets)


def _filtered_field(name: str) -> Json:
    """A label is counted as it is spelt, and filtered by in lower case."""
    if number := _NUMBERS.get(get_type_hints(Description).get(name, str)):
        return {"type": number}
    lower = {"type": "keyword", "normalizer": "lowercase", "doc_values": False}
    return {"type": "keyword", "index": False, "fields": {"lower": lower}}


def _term_clauses(query: EngineQuery) -> tuple[list[Json], list[Json]]:
    """The clauses that a document must meet, and those that only lift it."""
    whole = query.terms if query.last_term == "whole" else query.terms[:-1]
    # This type of query gives a term the same rarity in each field.
    required: list[Json] = [
        {"multi_match": {"query": term, "fields": query.fields, "type": "cross_fields"}} for term in whole
    ]
    preferred: list[Json] = []
    if query.last_term == "prefix":
        starts = [{"prefix": {field: query.terms[-1]}} for field in query.fields]
        required = [{"constant_score": {"filter": {"bool": {"must": [*required, {"bool": {"should": starts}}]}}}}]
        preferred = [{"prefix": {"typed.first": query.terms[0]}}]
    elif query.last_term == "misspelt":
        required.append(_misspelt(query, "AUTO:4,7"))
        # The fewest typos come first.
        preferred = [{"constant_score": {"filter": _misspelt(query, edits), "boost": 1000}} for edits in ("0", "1")]
    return required, preferred


def _misspelt(query: EngineQuery, edits: str) -> Json:
    near = [{"fuzzy": {field: {"value": query.terms[-1], "fuzziness": edits}}} for field in query.fields]
    return {"dis_max": {"queries": near}}


def _clause(condition: Condition) -> Json:
    match condition:
        case OneOf(field, values):
            return {"terms": {f"{field}.lower": [label(value) for value in values]}}
        case NoneOf(field, values):
            return {"bool": {"must_not": _clause(OneOf(field, values))}}
        case Between(field, low, high):
            return {"range": {field: {side: end for side, end in (("gte", low), ("lte", high)) if math.isfinite(end)}}}
        case AnyOf(conditions):
            return {"bool": {"should": list(map(_clause, conditions))}}
        case AllOf(conditions):
            return {"bool": {"filter": list(map(_clause, conditions))}}
        case Not(negated):
            return {"bool": {"must_not": _clause(negated)}}
        case Near(lat, lon, radius_km):
            return {"geo_distance": {"distance": f"{radius_km}km", "points": {"lat": lat, "lon": lon}}}
