"""Why a result ranks where it does, for editors."""

import time
from collections.abc import Sequence

from kuhcrawl.model.search import Hit, Why
from kuhcrawl.search import ranking
from kuhcrawl.search.plan import Match
from kuhcrawl.search.text import terms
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

    in_title = {
        " ".join(variant.words): min(terms.level(document, term) for term in variant.terms) >= terms.Level.NAMED
        for variant in match.found
    }
    return Why(
        score=round(match.score * standing, 2),
        text=round(match.score, 2),
        factors={name: round(factor, 2) for name, factor in factors.items() if round(factor, 2) != 1},
        in_title=[said for said in in_title if in_title[said]],
        in_text=[said for said in in_title if not in_title[said]],
    )
