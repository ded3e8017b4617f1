"""The difference between two states of the topic tree and the vocabulary."""

from dataclasses import dataclass, field
from typing import TypeVar

from kuhcrawl.errors import EditorError
from kuhcrawl.extract.vocabulary import Expansions

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass
class Difference:
    """What happens to one kind of term."""

    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    moved: list[tuple[str, str, str]] = field(default_factory=list)  # A term, and what is above it before and after.


def compare(before: Expansions, after: Expansions) -> dict[str, Difference]:
    """The differences in `topics`, `words` and `synonyms`. A kind that stays the same is left out."""
    old, new = _as_text(before), _as_text(after)
    found = {}
    for kind in old:
        kept = [term for term in new[kind] if term in old[kind]]
        difference = Difference(
            added=[term for term in new[kind] if term not in old[kind]],
            removed=[term for term in old[kind] if term not in new[kind]],
            moved=[(term, old[kind][term], new[kind][term]) for term in kept if old[kind][term] != new[kind][term]],
        )
        if difference != Difference():
            found[kind] = difference
    return found


def reverted(current: Expansions, before: Expansions, after: Expansions) -> Expansions:
    """The current terms without the change from `before` to `after`. Other changes since then stay.

    It refuses if one of those builds on that change.
    """
    again = _changed(before.parents, after.parents) & _changed(after.parents, current.parents)
    again |= _changed(before.broader, after.broader) & _changed(after.broader, current.broader)
    if again:
        raise EditorError("%(subject)s was changed again later. Undo that change first.", subject=min(again))
    parents = _reverted(current.parents, before.parents, after.parents)
    for topic, parent in parents.items():
        if parent and parent not in parents:
            raise EditorError(
                "“%(topic)s” stands under “%(parent)s”. Undo that or move it first.", topic=topic, parent=parent
            )
    broader = _reverted(current.broader, before.broader, after.broader)
    synonyms = _reverted(*(dict.fromkeys(terms.synonyms) for terms in (current, before, after)))
    return Expansions(parents, broader, synonyms=tuple(synonyms))


def _changed(before: dict[str, Value], after: dict[str, Value]) -> set[str]:
    moved = {term for term in before.keys() & after.keys() if before[term] != after[term]}
    return moved | (before.keys() ^ after.keys())


def _reverted(current: dict[Key, Value], before: dict[Key, Value], after: dict[Key, Value]) -> dict[Key, Value]:
    kept = {term: value for term, value in current.items() if term in before or term not in after}
    return kept | {term: value for term, value in before.items() if term not in after or after[term] != value}


def _as_text(terms: Expansions) -> dict[str, dict[str, str]]:
    """For each kind, its terms and what stands above them."""
    return {
        "topics": {topic: parent or "" for topic, parent in terms.parents.items()},
        "words": {word: ", ".join(broader) for word, broader in terms.broader.items()},
        "synonyms": {f"{it.name} ({it.language})" if it.language else it.name: "" for it in terms.synonyms},
    }
