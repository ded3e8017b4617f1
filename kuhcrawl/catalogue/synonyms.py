"""Words with the same meaning. They are applied to each query, so a change needs no indexing."""

from collections.abc import Iterable
from dataclasses import replace

from kuhcrawl.errors import EditorError
from kuhcrawl.extract.catalogue.terms import MAX_BYTES, MAX_SYNONYMS, MAX_TERM, stored_size
from kuhcrawl.extract.listing import split
from kuhcrawl.extract.vocabulary import Synonyms
from kuhcrawl.model.moderation import Change, Undo
from kuhcrawl.search.text import words as text
from kuhcrawl.store import Store, topics


def add(store: Store, words: Iterable[str], language: str = "") -> Change:
    """Let these words find each other, in documents of one language or of all."""
    group = Synonyms(tuple(split(",".join(words))), language)
    if not 2 <= len(group.words) <= MAX_SYNONYMS or not all(map(text.split, group.words)):
        raise EditorError("Give 2 to %(most)s different words, with commas between them.", most=MAX_SYNONYMS)
    if max(map(len, group.words)) > MAX_TERM:
        raise EditorError("A word may have up to %(most)s characters.", most=MAX_TERM)
    terms = topics.expansions(store)
    if any(_is_same(group, other) for other in terms.synonyms):
        return Change("unchanged", group.name)
    terms = replace(terms, synonyms=(*terms.synonyms, group))
    if stored_size(terms) > MAX_BYTES:
        raise EditorError("The vocabulary is full. Remove some of its words first.")
    topics.save(store, terms)
    return _change("synonyms_added", group, is_there=False)


def remove(store: Store, words: Iterable[str], language: str = "") -> Change:
    group = Synonyms(tuple(split(",".join(words))), language)
    terms = topics.expansions(store)
    kept = tuple(other for other in terms.synonyms if not _is_same(group, other))
    if len(kept) == len(terms.synonyms):
        raise EditorError("“%(words)s” are not listed as words with the same meaning.", words=group.name[:200])
    topics.save(store, replace(terms, synonyms=kept))
    return _change("synonyms_removed", group, is_there=True)


def restore(store: Store, words: list[str], language: str, is_there: bool) -> None:
    """Undo `add` or `remove`."""
    (add if is_there else remove)(store, words, language)


def check_restore(store: Store, words: list[str], language: str, is_there: bool) -> None:
    """An imported table may have added or removed the group since."""
    group = Synonyms(tuple(words), language)
    if any(_is_same(group, other) for other in topics.expansions(store).synonyms) == is_there:
        raise EditorError("%(subject)s was changed again later. Undo that change first.", subject=group.name)


def _change(action: str, group: Synonyms, is_there: bool) -> Change:
    arguments = {"words": list(group.words), "language": group.language, "is_there": is_there}
    return Change(action, group.name, undo=Undo(step="synonyms", arguments=arguments))


def _is_same(one: Synonyms, other: Synonyms) -> bool:
    return one.language == other.language and set(map(str.lower, one.words)) == set(map(str.lower, other.words))
