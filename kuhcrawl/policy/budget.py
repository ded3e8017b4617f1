"""Spends a site's budget fairly over its sections."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, zip_longest

from kuhcrawl.urls import scopes

MAX_SECTION_DEPTH = 4  # Counting the host.


def choose(candidates: Sequence[str], fetched: Iterable[str], budget: int) -> list[str]:
    """The keys to fetch in the next epoch, at most `budget`, in the order to fetch them.

    When the budget is tight, each section gets only its share, counting what it has had. What a small section
    cannot use yet is held back for the pages that it will lead to, and for the candidates left over now.
    """
    tight = 2 * len(candidates) > budget
    return _share(list(candidates), list(fetched) if tight else [], budget if tight else None, 0)


def within(thresholds: Mapping[str, int], candidates: list[str], fetched: Iterable[str]) -> list[str]:
    """The candidates for which the scopes that have thresholds of their own still have room."""
    if not thresholds:
        return candidates
    spent, allowed = Counter(scopes.narrowest(thresholds, key) for key in fetched), []
    for key in candidates:
        scope = scopes.narrowest(thresholds, key)
        spent[scope] += 1
        if scope is None or spent[scope] <= thresholds[scope]:
            allowed.append(key)
    return allowed


def _share(candidates: list[str], fetched: list[str], budget: int | None, depth: int) -> list[str]:
    if depth == MAX_SECTION_DEPTH or len(candidates) == 1:
        return candidates[:budget]
    sections, before = _split(candidates, depth), _split(fetched, depth)
    quotas = {} if budget is None else _level({name: len(before[name]) for name in sections}, budget)
    chosen = [
        _share(keys, before[name], quotas.get(name), depth + 1) if name else keys[: quotas.get(name)]
        for name, keys in sections.items()
    ]
    return [key for key in chain.from_iterable(zip_longest(*chosen)) if key is not None]


def _split(keys: list[str], depth: int) -> defaultdict[str, list[str]]:
    """By host or folder at this depth; "" holds the pages that lie in no further folder."""
    sections = defaultdict(list)
    for key in keys:
        parts = key.partition("?")[0].split("/", depth + 1)
        sections[parts[depth] if len(parts) > depth + 1 else ""].append(key)
    return sections


def _level(spent: dict[str, int], budget: int) -> dict[str, int]:
    """Hand out the budget so that the sections which have had least come out level."""
    poorest = sorted(spent, key=spent.__getitem__)
    total = budget + sum(spent.values())
    while spent[poorest[-1]] * len(poorest) > total:
        total -= spent[poorest.pop()]
    level, odd = divmod(total, len(poorest))
    return dict.fromkeys(spent, 0) | {name: level + (i < odd) - spent[name] for i, name in enumerate(poorest)}
