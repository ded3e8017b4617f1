"""Changes to the topic tree and the vocabulary, and their export."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TypedDict

from kuhcrawl.catalogue import topic_changes
from kuhcrawl.catalogue.workbook import plain_workbook
from kuhcrawl.errors import EditorError
from kuhcrawl.extract.catalogue.problems import Unusable
from kuhcrawl.extract.catalogue.terms import MAX_TERM, check_order, read_terms, term_rows
from kuhcrawl.extract.listing import fold, tidy
from kuhcrawl.extract.vocabulary import Expansions
from kuhcrawl.model.moderation import Change, Undo
from kuhcrawl.search.index.merge import merge
from kuhcrawl.search.text.vocabulary import Vocabulary
from kuhcrawl.store import Store, changes, listings, topics
from kuhcrawl.store import facts as stored_facts


class Imported(TypedDict):
    """How many terms are in force after an import, and what it has changed."""

    topics: int
    words: int
    added: int
    removed: int
    reindexed: int


def read(store: Store, body: bytes, language: str = "en") -> Expansions:
    """The terms that a table would put in force. They bear the version of those that they would replace."""
    current = topics.expansions(store)
    try:
        return replace(read_terms(body, current), version=current.version)
    except Unusable as error:
        raise error.translated(language) from None


def uploaded(store: Store, table_id: str) -> Expansions:
    """The terms of a table that was set aside for an editor to see its difference."""
    terms = topics.get_set_aside(store, table_id)
    if not terms or terms.version != topics.expansions(store).version:
        raise EditorError("The topics have changed since this table was uploaded. Upload it again.")
    return terms


def adopt(store: Store, after: Expansions, file: str) -> tuple[Imported, Change]:
    """Put the terms of a table in force, all or none, and return once the listings are found by them."""
    before = topics.expansions(store)
    differences = topic_changes.compare(before, after).values()
    added = sum(len(difference.added) for difference in differences)
    removed = sum(len(difference.removed) for difference in differences)
    change, reindexed = Change("unchanged", file), 0
    if differences:
        fields = {"added": added, "removed": removed}
        change = Change("topics_imported", file, fields=fields, undo=_undo(store, before, after))
        reindexed = _put_in_force(store, before, after)
    counts = Imported(
        topics=len(after.parents), words=len(after.broader), added=added, removed=removed, reindexed=reindexed
    )
    return counts, change


def set_topic(store: Store, topic: str, parent: str = "", language: str = "en") -> Change:
    """Add a topic or move it. Without a parent it is a main topic."""
    topic = tidy(topic)
    if "," in topic or ";" in topic:
        raise EditorError("A topic cannot have a comma or a semicolon in it, because those separate a link's topics.")
    if not fold(topic) or len(topic) > MAX_TERM:
        raise EditorError("Give the topic a name of up to %(most)s characters.", most=MAX_TERM)
    before = topics.expansions(store)
    known = {fold(name): name for name in before.parents}
    if parent and fold(parent) not in known:
        raise EditorError("There is no topic “%(name)s”. Add it first.", name=parent[:100])
    topic, above = known.get(fold(topic), topic), known.get(fold(parent)) if parent else None
    after = replace(before, parents=before.parents | {topic: above})
    if after == before:
        return Change("unchanged", topic)
    try:
        check_order(after, {})
    except Unusable as error:
        raise error.translated(language) from None
    change = Change("topic_saved", topic, above or "", undo=_undo(store, before, after))
    _put_in_force(store, before, after)
    return change


def revert(store: Store, before_id: str, after_id: str) -> None:
    """Undo a change, which is given by the two states that were set aside for it."""
    _put_in_force(store, topics.expansions(store), reverted(store, before_id, after_id))


def reverted(store: Store, before_id: str, after_id: str) -> Expansions:
    """The terms that `revert` would put in force."""
    before, after = topics.get_set_aside(store, before_id), topics.get_set_aside(store, after_id)
    if not before or not after:
        raise EditorError("This change of the topics is too long ago to be undone.")
    terms = topic_changes.reverted(topics.expansions(store), before, after)
    try:
        check_order(terms, {})
    except Unusable:
        raise EditorError("The former topics do not fit with later changes. Undo those first.") from None
    return terms


def export(store: Store, as_csv: bool = False) -> bytes:
    rows = term_rows(topics.expansions(store))
    if not as_csv:
        return plain_workbook("Begriffe", rows)
    # As a German Excel opens it. A space keeps a cell from being taken for a formula, and is dropped on import.
    guarded = ([f" {cell}" if cell.startswith(("=", "+", "-", "@")) else cell for cell in row] for row in rows)
    csv.writer(text := io.StringIO(), delimiter=";").writerows(guarded)
    return text.getvalue().encode("utf-8-sig")


def tree(terms: Expansions) -> Iterator[tuple[int, str]]:
    """Each topic after its parent, with its depth."""
    below = defaultdict(list)
    for topic, parent in sorted(terms.parents.items(), reverse=True):
        below[parent].append(topic)
    stack = [(0, topic) for topic in below[None]]
    while stack:
        depth, topic = stack.pop()
        yield depth, topic
        stack += ((depth + 1, child) for child in below[topic])


def _undo(store: Store, before: Expansions, after: Expansions) -> Undo:
    states = {"before_id": topics.set_aside(store, before), "after_id": topics.set_aside(store, after)}
    return Undo(step="topics", arguments=states)


def _put_in_force(store: Store, before: Expansions, after: Expansions) -> int:
    """Returns how many results had to be indexed again."""
    is_same = (before.parents, before.broader) == (after.parents, after.broader)
    touched = (
        []
        if is_same
        else list(_touched(store, Vocabulary(before), Vocabulary(after), {*before.parents, *after.parents}))
    )
    topics.save(store, after)
    for keys in touched:
        changes.touch_keys(store, keys)
    return sum(map(len, touched))


def _touched(store: Store, before: Vocabulary, after: Vocabulary, names: set[str]) -> Iterator[list[str]]:
    """Batches of the keys whose search documents differ under the two vocabularies."""
    moved = [topic for topic in names if before.with_ancestors([topic]) != after.with_ancestors([topic])]
    keys = iter(dict.fromkeys(chain(listings.live_keys(store), stored_facts.tagged_keys(store, moved))))
    while batch := list(islice(keys, 500)):
        yield [facts.key for facts in stored_facts.of_keys(store, batch) if merge(facts, before) != merge(facts, after)]
