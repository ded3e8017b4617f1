"""How a search document is put to OpenSearch: its terms with their counts for BM25, and its words with positions."""

from collections.abc import Iterable
from typing import Any, get_type_hints

from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search.engines.engine import Schema
from kuhcrawl.search.text import terms, words
from kuhcrawl.search.text.terms import Level

Json = dict[str, Any]

LAYOUT = "2"  # Count up whenever an index that this module has made no longer suits it.
# Each term of a document but the muted ones is in `stems`. These fields repeat those of a level.
LEVEL_FIELDS = {Level.MUTED: "muted_stems", Level.NAMED: "named_stems", Level.TITLE: "title_stems"}
_NUMBERS = {int: "long", float: "double", list[int]: "long", list[float]: "double"}

SETTINGS: Json = {
    "refresh_interval": "30s",  # Each write ends with a refresh of its own.
    "query.parse.allow_unmapped_fields": False,  # A filter that an older index lacks must fail, not find nothing.
    "max_terms_count": 1_000_000,  # A preview leaves out each listing that it replaces.
    "analysis": {
        "tokenizer": {"semicolons": {"type": "char_group", "tokenize_on_chars": [";"]}},
        "filter": {"first": {"type": "limit", "max_token_count": 1}},
        "analyzer": {
            "terms": {"tokenizer": "semicolons"},
            "first_term": {"tokenizer": "semicolons", "filter": ["first"]},
        },
    },
}


def mapping(schema: Schema, stamp: str) -> Json:
    properties: Json = {name: _filtered_field(name) for name in (*schema.filterable, *schema.sortable)}
    ranked = {"type": "text", "analyzer": "terms", "index_options": "freqs"}
    plain = ranked | {"norms": False}
    properties |= dict.fromkeys(schema.searchable, plain)
    completed = plain | {"index_prefixes": {"min_chars": 1, "max_chars": 4}}
    properties["typed"] = completed | {"fields": {"first": completed | {"analyzer": "first_term"}}}
    analysed = dict.fromkeys(("stems", *LEVEL_FIELDS.values()), ranked) | {
        "named_stems": plain,
        "marks": {"type": "keyword", "doc_values": False},
        "words": plain | {"index_options": "positions"},
        "points": {"type": "geo_point", "ignore_malformed": True},
    }
    return {
        "dynamic": False,
        "_meta": {"stamp": stamp},
        "_source": {"excludes": list(analysed)},
        "properties": properties | analysed,
    }


def to_source(document: SearchDocument) -> Json:
    source: Json = dict(document)
    del source["analysis"]
    counts, levels = document["analysis"]["counts"], document["analysis"]["levels"]
    stems = {term: level for term, level in levels.items() if not terms.is_mark(term)}
    source["marks"] = [term for term in levels if term not in stems]
    source["stems"] = "".join([f"{term};" * max(1, round(counts.get(term, 0))) for term in stems if stems[term]])
    for level, name in LEVEL_FIELDS.items():
        source[name] = ";".join([term for term in stems if stems[term] == level])
    source["words"] = [phrase(words.split(passage)) for passage in document["analysis"]["passages"]]
    if "lat" in document:
        source["points"] = list(zip(document["lon"], document["lat"], strict=True))
    return source


def phrase(found: Iterable[str]) -> str:
    """Words as the field `words` has them."""
    return words.fold(";".join(found))


def _filtered_field(name: str) -> Json:
    """A label is counted as it is spelt, and filtered by in lower case."""
    if number := _NUMBERS.get(get_type_hints(SearchDocument).get(name, str)):
        return {"type": number}
    lower = {"type": "keyword", "normalizer": "lowercase", "doc_values": False}
    return {"type": "keyword", "index": False, "fields": {"lower": lower}}
