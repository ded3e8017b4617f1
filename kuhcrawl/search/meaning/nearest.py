"""The documents that are near a vector, and that a search may show."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from kuhcrawl.frontier.neighbours import neighbours_of
from kuhcrawl.model.search import SearchDocument
from kuhcrawl.model.vectors import MAX_PASSAGES, VectorRecord
from kuhcrawl.search.conditions import Condition, Has
from kuhcrawl.search.plan import Selection
from kuhcrawl.search.results.snippets import key_of
from kuhcrawl.search.searcher import Searcher
from kuhcrawl.search.text import terms
from kuhcrawl.store import vectors

NEAREST = 30  # So many are taken, whatever the filters. The counts beside the filters therefore hold.
FEW = 3  # If the filters admit fewer of those, further ones are looked for.
FURTHER = 10  # At most so many.
DEEP = 900  # They come from so many of the nearest vectors, or else from a scan of what the filters admit.
MAX_SCANNED = 1000
BEGINNING = 0.4  # A page's beginning says what it is about, so it counts for so much beside its best passage.


class NotFilled(Exception):
    """Redis has no vectors of this model yet."""


class Floor(NamedTuple):
    """The closeness from which a document is near. Among more vectors, mere chance brings closer ones."""

    least: float
    per_tenfold: float
    most: float

    def among(self, size: int) -> float:
        return min(self.least + self.per_tenfold * math.log10(max(size, 1)), self.most)


class Nearness(NamedTuple):
    closeness: float  # It is about 0 for unrelated texts, and 1 for the same.
    passage_at: int  # Where its best passage starts in the document's text.


@dataclass(frozen=True)
class Probe:
    """One search for what is near a vector."""

    searcher: Searcher
    vector: NDArray[numpy.float32]
    unrelated: float  # The cosine that the model gives to texts that have nothing in common.

    def find(
        self, floor: Floor, conditions: Sequence[Condition], known: Iterable[SearchDocument]
    ) -> list[SearchDocument]:
        """The near documents that meet the conditions. Those that are `known` to meet them are not fetched again."""
        at_hand = {document["id"]: document for document in known}
        ids, least = self._near_ids(floor, NEAREST * MAX_PASSAGES)
        found = self._admitted(ids[:NEAREST], conditions, at_hand)
        if len(found) < FEW and len(ids) >= NEAREST:
            further = self._further_ids(floor, least, conditions)
            found = list({one["id"]: one for one in (*found, *self._admitted(further, conditions, at_hand))}.values())
        return found

    def measure(self, documents: Sequence[SearchDocument]) -> dict[str, Nearness]:
        """By id, for those that have vectors."""
        measured = {}
        for id, record in self._records(documents).items():
            cosines = vectors_of(record) @ self.vector
            cosine = float((1 - BEGINNING) * cosines.max() + BEGINNING * cosines[0])
            closeness = (cosine - self.unrelated) / (1 - self.unrelated)
            measured[id] = Nearness(closeness, record["starts"][int(cosines.argmax())])
        return measured

    def _near_ids(self, floor: Floor, count: int) -> tuple[list[str], float]:
        """The nearest first, and the cosine from which a document is near."""
        store = self.searcher.store
        nearest = neighbours_of(store).nearest(self.vector.astype("<f4").tobytes(), count)
        if nearest.model != store.config.meaning_model:
            raise NotFilled
        least = self.unrelated + floor.among(nearest.size) * (1 - self.unrelated)
        return [id for id, cosine in nearest.cosines.items() if cosine >= least], least

    def _further_ids(self, floor: Floor, least: float, conditions: Sequence[Condition]) -> list[str]:
        """Under a narrow filter, such as one small site, whose pages the others have crowded out."""
        ids, _ = self._near_ids(floor, DEEP)
        among, admitted = self.searcher.select(
            [Selection((*conditions, _among(ids)), limit=len(ids), retrieve=("id",)), Selection(tuple(conditions))]
        )
        may_be_more = len(ids) >= DEEP // MAX_PASSAGES and among.total < FURTHER
        if not (may_be_more and among.total < admitted.total <= MAX_SCANNED):
            passing = {document["id"] for document in among.documents}
            return list(islice((id for id in ids if id in passing), FURTHER))
        [admitted] = self.searcher.select(
            [Selection(tuple(conditions), limit=MAX_SCANNED, retrieve=("id", "key", "url"))]
        )
        records = self._records(admitted.documents)
        cosines = {id: float((vectors_of(record) @ self.vector).max()) for id, record in records.items()}
        return sorted((id for id in cosines if cosines[id] >= least), key=lambda id: -cosines[id])[:FURTHER]

    def _admitted(
        self, ids: list[str], conditions: Sequence[Condition], at_hand: dict[str, SearchDocument]
    ) -> list[SearchDocument]:
        """An engine's `select` lets too many through for a phrase or a place, so the sieve has the last word."""
        if unknown := [id for id in ids if id not in at_hand]:
            [selected] = self.searcher.select([Selection((*conditions, _among(unknown)), limit=len(unknown))])
            sifted = self.searcher.sieve().sift(selected.documents, [*self.searcher.conditions, *conditions])
            at_hand = at_hand | {document["id"]: document for document in sifted}
        return [at_hand[id] for id in ids if id in at_hand]

    def _records(self, documents: Sequence[SearchDocument]) -> dict[str, VectorRecord]:
        store, ids = self.searcher.store, {key_of(document): document["id"] for document in documents}
        return {ids[key]: record for key, record in vectors.get(store, ids, store.config.meaning_model).items()}


def vectors_of(record: VectorRecord) -> NDArray[numpy.float32]:
    joined = numpy.frombuffer(b"".join(record["vectors"]), "<f2")
    return joined.astype(numpy.float32).reshape(len(record["vectors"]), -1)


def _among(ids: Iterable[str]) -> Condition:
    return Has(tuple(terms.mark("id", id) for id in ids))
