"""What the editors' topic tree and broader terms add to a listing."""

from collections import defaultdict
from collections.abc import Iterable

from kuhcrawl.extract.vocabulary import Expansions
from kuhcrawl.search.text.terms import terms_of

Phrase = tuple[str, ...]


class Vocabulary:
    def __init__(self, expansions: Expansions) -> None:
        self._parents = {topic.casefold(): parent for topic, parent in expansions.parents.items() if parent}
        self._steps = [(word, wider) for word, names in expansions.broader.items() for wider in names]
        self._steps += self._parents.items()
        self._by_language: dict[str, dict[str, list[tuple[Phrase, Phrase]]]] = {}

    def with_ancestors(self, topics: Iterable[str]) -> list[str]:
        found = list(topics)
        for topic in found:
            if (parent := self._parents.get(topic.casefold())) and parent not in found:
                found.append(parent)
        return found

    def implied(self, terms: Iterable[str], excluded: frozenset[str], language: str) -> set[str]:
        """All that is broader than these terms. No path leads through an excluded one."""
        known = set(terms) - excluded
        steps, waiting = self._stemmed(language), list(known)
        found: set[str] = set()
        while waiting:
            for narrower, wider in steps.get(waiting.pop(), ()):
                if known.issuperset(narrower) and excluded.isdisjoint(wider):
                    waiting += set(wider) - known
                    known.update(wider)
                    found.update(wider)
        return found

    def _stemmed(self, language: str) -> dict[str, list[tuple[Phrase, Phrase]]]:
        """For each term, the steps that start from a phrase with that term."""
        if language not in self._by_language:
            steps = self._by_language[language] = defaultdict(list)
            for word, wider in self._steps:
                for term in terms_of(word, language):
                    steps[term].append((terms_of(word, language), terms_of(wider, language)))
        return self._by_language[language]
