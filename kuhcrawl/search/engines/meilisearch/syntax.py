"""How a selection is put to Meilisearch."""

import math
from functools import lru_cache

from kuhcrawl.search.conditions import AllOf, AnyOf, Between, Condition, Has, Near, NoneOf, Not, OneOf, Says, label
from kuhcrawl.search.plan import Selection
from kuhcrawl.search.text import terms
from kuhcrawl.search.text.terms import Level


def query(index: str, selection: Selection) -> dict[str, object]:
    translated: dict[str, object] = {"indexUid": index, "limit": selection.limit}
    if spelt := selection.spelt:
        # Quotes turn typos off, and a space keeps a word from being taken for the start of a longer one.
        last = spelt.words[-1] + (" " if spelt.last == "misspelt" else "")
        text = " ".join([*(f'"{word}"' for word in spelt.words[:-1]), last])
        translated |= {"q": text, "attributesToSearchOn": spelt.fields, "matchingStrategy": "all"}
    optional = {
        "filter": [_expression(condition) for condition in selection.conditions],
        "sort": [f"{field}:desc" for field in selection.sort],
        "offset": selection.offset,
        "facets": selection.facets,
        "attributesToRetrieve": selection.retrieve,
    }
    return translated | {name: value for name, value in optional.items() if value}


def _expression(condition: Condition, is_negated: bool = False) -> str:
    """A filter that lets through all that meets the condition. For `Near` and `Says` it lets more through."""
    match condition:
        case Has(wanted, least):
            return f"terms IN [{','.join([_numbers(term, least) for term in wanted])}]"
        case OneOf(field, values) | NoneOf(field, values):
            # Versions of Meilisearch disagree on escapes, and a label needs none.
            listed = ", ".join(f'"{label(value) or "?"}"' for value in values)
            return f"{field} {'IN' if isinstance(condition, OneOf) else 'NOT IN'} [{listed}]"
        case Between(field, low, high):
            ends = [f"{field} {sign} {end:f}" for sign, end in ((">=", low), ("<=", high)) if math.isfinite(end)]
            return " AND ".join(ends)
        case AnyOf(conditions):
            return f"({' OR '.join(_expression(part, is_negated) for part in conditions)})"
        case AllOf(conditions):
            return " AND ".join(_expression(part, is_negated) for part in conditions)
        case Not(negated):
            return f"NOT ({_expression(negated, not is_negated)})"
        case Near():
            return " AND ".join(map(_expression, condition.box()))
        case Says():
            return "analyser NOT EXISTS" if is_negated else "analyser EXISTS"


@lru_cache(maxsize=10_000)
def _numbers(term: str, least: Level) -> str:
    levels = range(Level.TITLE if terms.is_mark(term) else least, Level.TITLE + 1)
    return ",".join(str(terms.code(term) + level) for level in levels)
