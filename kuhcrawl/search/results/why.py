"""Why a result ranks where it does, for editors."""

import time
from collections.abc import Sequence

from kuhcrawl.model.search import Hit, Why
from kuhcrawl.search import ranking
from kuhcrawl.search.ranking import Match
from kuhcrawl.store import Store, facts


def explain(store: Store, matches: Sequence[Match], hits: Sequence[Hit]) -> None:
    """Give the hit of each match its `why`."""
    sites = facts.sites(store, [match.document["site"] for match in matches])
    for match, hit in zip(matches, hits, strict=True):
        hit["why"] = _why(match, sites[hit["site"]].get("linked_by", 0))


def _why(match: Match, linked_by: int) -> Why:
    """Each factor is what the result's standing gains when one more thing is taken into account."""
    document = match.document
    boost = document.get("boost", 1.0)
    alone = ranking.standing(document, 0)
    linked = ranking.standing(document, linked_by)
    standing = ranking.standing(document, linked_by, time.time())
    factors = {"editors": boost, "partner": alone / boost, "links": linked / alone, "freshness": standing / linked}

    head = set(document["head"].split(";"))
    variants = [variant for variant in match.found if variant]
    return Why(
        score=round(match.score * standing, 2),
        text=round(match.score, 2),
        factors={name: round(factor, 2) for name, factor in factors.items() if round(factor, 2) != 1},
        in_title=[" ".join(variant.words) for variant in variants if head.issuperset(variant.terms)],
        in_text=[" ".join(variant.words) for variant in variants if not head.issuperset(variant.terms)],
    )
