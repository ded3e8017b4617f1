"""The number of results that each value of a filter would give."""

from collections import Counter
from collections.abc import Callable

from kuhcrawl.config import Config
from kuhcrawl.model.search import Facets
from kuhcrawl.search.conditions import OneOf, label
from kuhcrawl.search.engines.engine import MAX_FACET_VALUES
from kuhcrawl.search.filters import FILTERS, OWN_FIELD, meets, own_filters
from kuhcrawl.search.plan import Counts, Selected, Selection
from kuhcrawl.search.request import Query
from kuhcrawl.store import Store, coverages

MAX_TREE_TOPICS = 1000  # So many topics of the editors' tree are counted one by one.


def counted_fields(config: Config) -> dict[str, str]:
    """The field of the search document that each facet counts."""
    rows = (*FILTERS, *own_filters(config.fields))
    return {row.facet: row.counted or row.field for row in rows if row.facet}


def shown(counts: Counts, query: Query, total: int, config: Config) -> Facets:
    facets = {name: _merged(counts.get(field, Counter())) for name, field in counted_fields(config).items()}
    facets["age"] = _up_to_each_age(counts.get("age", Counter()))
    if query.site:  # A click on the site of a chosen host or path would widen the search.
        facets["site"] = {query.site: total} if total else {}
    for name, value in _single_choices(query).items():
        # A result may have further values, but a click on one of those would take the chosen one's place.
        facets[name] = {other: count for other, count in facets[name].items() if other.lower() == value.lower()}
    return facets


def drop_collections_outside(store: Store, counts: Counts, sites: list[str]) -> None:
    """A text counts for the collections of all its copies, but a search in a site finds only the copies there."""
    counted, found_on = counts.get("collections"), counts.get("sites", Counter())
    if sites and counted and len(found_on) < MAX_FACET_VALUES:  # Of a whole country, not all sites are named.
        scopes = coverages.with_collections(store, found_on)
        inside = {label(name).lower() for scope, name in scopes if any(meets(site, scope) for site in sites)}
        counts["collections"] = Counter({name: count for name, count in counted.items() if name.lower() in inside})


def all_topics(count: Callable[..., list[Selected]], tree: list[str]) -> dict[str, int]:
    """The engine names only the commonest topics, so each of the tree is asked for by itself."""
    tree = [label(topic) for topic in tree[:MAX_TREE_TOPICS]]
    each = [Selection(conditions=(OneOf("topic", (topic,)),)) for topic in tree]
    commonest, *results = count(Selection(facets=("topic",)), *each)
    counts = Counter({topic: result.total for topic, result in zip(tree, results, strict=True) if result.total})
    placed = set(map(str.lower, counts))
    others = _merged(commonest.facets.get("topic", Counter()))
    counts.update({topic: total for topic, total in others.items() if topic.lower() not in placed})
    return dict(counts.most_common())


def _single_choices(query: Query) -> dict[str, str]:
    chosen = {"collection": query.collection, "source": query.source, "type": query.type, "mediatype": query.mediatype}
    chosen |= {OWN_FIELD + name: value for name, value in query.fields.items()}
    return {name: value for name, value in chosen.items() if value}


def _merged(counts: Counter[str]) -> dict[str, int]:
    """Filters do not tell upper from lower case, so the commonest spelling stands for all."""
    merged: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for value, count in counts.most_common():
        merged[spellings.setdefault(value.lower(), value)] += count
    return dict(merged.most_common(MAX_FACET_VALUES))


def _up_to_each_age(counts: Counter[str]) -> dict[str, int]:
    """The age filter admits all that suits this age or a lower one."""
    admitted, found = 0, {}
    for age in sorted(counts, key=int):
        admitted += counts[age]
        if int(age):
            found[age] = admitted
    return found
