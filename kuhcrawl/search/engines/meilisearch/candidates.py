"""How Meilisearch carries out a plan.

It neither weighs rare words nor knows `OR` and `NOT` between words. So the terms are filters, which give exact counts.
The matches are divided into tiers by the level of their terms, and `ranking` orders the first few of each tier.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search import ranking
from kuhcrawl.search.conditions import Condition, Near, Not, Says, all_of, any_of, leaves
from kuhcrawl.search.plan import Frequencies, Match, Plan, Reading, Results, Selected, Selection, Word, count_values
from kuhcrawl.search.sieve import Sieve
from kuhcrawl.search.text.terms import Level

FIRST = 12  # Each tier brings so many candidates for the first page.
LISTED = 40  # Without words there is only one tier, which brings so many.
FEW = 4  # So many come for each special reason, such as a word of a question in their title.
BATCH = 100  # Further candidates come in batches of this size.
MIN_SIFTED = 200  # For a phrase or `near` at least so many are checked, so that a small total is exact.
MAX_SIFTED = 5000
RARE = 40  # For a relaxed search, all documents with its rarest words are looked at, up to so many.
SHARES = (0.75, 0.55, 0.35)  # And the best that have such a share of the query's weight.
MAX_WEIGHED_WORDS = 6

Select = Callable[[Sequence[Selection]], list[Selected]]


def find(select: Select, plan: Plan, sieve: Sieve) -> Results:
    """One request, and another if a relaxed search has less than a page of full matches."""
    # Meilisearch knows no word order, and only one place a document.
    given = (*plan.scope, *plan.conditions)
    unchecked = [one for one in given if any(isinstance(leaf, Says | Near) for leaf in leaves(one))]
    tiers = _tiers(plan)
    others = _special(plan)
    if plan.relaxed and not plan.uncounted:
        others += _relaxed(plan, plan.frequencies)
    everything = Selection(plan.matching, facets=() if unchecked else plan.facets)
    whole, *answers = select([everything, *tiers, *others, *plan.uncounted.values()])
    firsts, counts = answers[: len(tiers) + len(others)], answers[len(tiers) + len(others) :]
    frequencies = plan.counted(counts)

    rest = firsts[len(tiers) - 1]
    if plan.relaxed and plan.uncounted and whole.total - rest.total < plan.size and rest.total > len(rest.documents):
        firsts += select(_relaxed(plan, {**plan.frequencies, **frequencies}))

    # The tiers' filters are kept short, and let a few through that do not match.
    seen: set[str] = set()
    hits: list[Match] = []

    def take(documents: list[SearchDocument], batch: int) -> None:
        new = {document["id"]: document for document in documents if document["id"] not in seen}
        seen.update(new)
        hits.extend(Match(document, batch) for document in sieve.sift(new.values(), [*plan.by_words, *unchecked]))

    take([document for answer in firsts for document in answer.documents], 0)
    further = _further(tiers, firsts)
    for batch in count(1):
        if unchecked:  # One more than the page needs shows that there is a next one.
            is_done = (len(hits) > plan.end and len(seen) >= MIN_SIFTED) or len(seen) >= MAX_SIFTED or sieve.is_spent
        else:
            is_done = len(hits) >= min(plan.end, whole.total)
        if is_done or not (selection := next(further, None)):
            break
        take(select([selection])[0].documents, batch)

    if not unchecked:
        return Results(whole.total, True, hits, whole.facets, frequencies)
    is_exact = not sieve.is_spent and next(further, None) is None
    facets = count_values((hit.document for hit in hits), plan.facets if is_exact else ())
    return Results(len(hits), is_exact, hits, facets, frequencies)


def _tiers(plan: Plan) -> list[Selection]:
    """Together they hold every match, the most promising first. A relaxed plan's last tier has the relaxed ones."""
    if plan.by_date:
        return [Selection(plan.matching, sort=(plan.date_field,), limit=plan.end)]
    if not plan.readings:
        return [Selection(plan.matching, limit=max(LISTED, plan.size))]
    in_title, named, stressed = (
        any_of(_all_at(reading, level) for reading in plan.readings)
        for level in (Level.TITLE, Level.NAMED, Level.STRESSED)
    )
    full = any_of(reading.full for reading in plan.readings)
    one_in_title = any_of(word.at(Level.TITLE) for reading in plan.readings for word in reading.words)
    promising = any_of([stressed, all_of([one_in_title, full])])

    def tier(sort: str, *conditions: Condition) -> Selection:
        return Selection((*plan.scope, *plan.conditions, *conditions), sort=(sort,), limit=max(FIRST, plan.size))

    tiers = [
        tier("title_brevity", in_title),
        tier("prior", named, Not(in_title)),
        tier("brevity", promising, Not(named)),
        tier("brevity", full, Not(stressed), Not(one_in_title)),
    ]
    return [*tiers, tier("brevity", *plan.by_words, Not(full))] if plan.relaxed else tiers


def _all_at(reading: Reading, level: Level) -> Condition:
    optional = [word.at(level) for word in reading.words if word.is_optional]
    return reading.given(*(word.at(level) for word in reading.required), *([any_of(optional)] if optional else ()))


def _special(plan: Plan) -> list[Selection]:
    """The matches that editors and links have raised most, or the pages whose title is the subject of a question."""
    if plan.by_date or not plan.readings:
        return []
    if not plan.relaxed:
        return [Selection(plan.matching, limit=FEW)]
    subjects = [
        any_of(word.at(Level.TITLE) for reading in plan.readings for word in reading.required[place : place + 1])
        for place in range(min(FEW, max(len(reading.required) for reading in plan.readings)))
    ]
    given = (*plan.scope, *plan.conditions)
    return [Selection((*given, subject), sort=("title_brevity",), limit=FEW) for subject in subjects]


def _relaxed(plan: Plan, frequencies: Frequencies) -> list[Selection]:
    """The likeliest of the relaxed matches, chosen by how rare each word is in this index."""
    if plan.by_date:
        return []
    weights = ranking.word_weights(plan, frequencies)

    def having(word: Word, reading: Reading) -> int:
        return sum(frequencies[word.text][language] for language in reading.languages)

    def known(reading: Reading) -> list[Word]:
        found = [word for word in reading.required if having(word, reading)]
        return sorted(found, key=lambda word: -weights[word.text])

    selections = []

    def add(reading: Reading, condition: Condition, limit: int) -> None:
        conditions = (*plan.scope, *plan.conditions, reading.given(condition))
        selections.append(Selection(conditions, sort=("brevity",), limit=limit))

    likeliest = sorted(filter(known, plan.readings), key=lambda reading: -len(known(reading)))
    for place, reading in enumerate(likeliest[:2]):
        words, room = known(reading), RARE // (1 + 3 * place)
        rare = [word for word in sorted(words, key=lambda word: having(word, reading))
                if (room := room - having(word, reading)) >= 0]  # fmt: skip
        if rare:
            add(reading, any_of(word.at(Level.MENTIONED) for word in rare), RARE)
        common = [(word, weights[word.text]) for word in words if word not in rare][:MAX_WEIGHED_WORDS]
        for share in SHARES[place * 2 :] if len(common) > 1 else ():
            add(reading, _weighing(common, share * sum(weight for _, weight in common)), FIRST)
        for word, _ in common[: 2 - place]:
            add(reading, word.at(Level.STRESSED if len(common) > 1 else Level.MENTIONED), FIRST // 2)
    return selections


def _weighing(words: list[tuple[Word, float]], least: float) -> Condition:
    """Whether the words that a document has weigh so much together. All of them do."""
    ways = []
    for place, (word, weight) in enumerate(words):
        rest = words[place + 1 :]
        if weight >= least:
            ways.append(word.at(Level.MENTIONED))
        elif weight + sum(other for _, other in rest) >= least and rest:
            ways.append(all_of([word.at(Level.MENTIONED), _weighing(rest, least - weight)]))
    return any_of(ways or [words[0][0].at(Level.MENTIONED)])


def _further(tiers: list[Selection], firsts: list[Selected]) -> Iterator[Selection]:
    for tier, first in zip(tiers, firsts, strict=False):
        for offset in range(tier.limit, first.total, BATCH):
            yield replace(tier, offset=offset, limit=BATCH)
