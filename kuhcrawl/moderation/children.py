"""The word lists of a children's engine, its barred words, and the pages that wait for an editor's verdict."""

import re
from collections.abc import Sequence

from kuhcrawl.clock import now
from kuhcrawl.errors import EditorError
from kuhcrawl.model.moderation import Change, Undo, WordList
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search import barred, standing
from kuhcrawl.search.children import DEFAULT_WEIGHT
from kuhcrawl.search.conditions import OneOf
from kuhcrawl.search.plan import Selection
from kuhcrawl.search.searcher import Searcher
from kuhcrawl.search.text import words
from kuhcrawl.store import Store, pages, word_lists

MAX_LIST_BYTES, MAX_PHRASES, MAX_PHRASE, MAX_WEIGHT, MAX_NAME = 4_000_000, 100_000, 100, 1000, 60
_DECIDED = ("blocked", "excluded", "hidden")
_WEIGHT = r"(?P<weight>[+-]?\d{1,9})(?:[.,]0+)?"
_LINES = (
    re.compile(rf"<(?P<phrase>[^<>]+)>\s*(?:<{_WEIGHT}>)?"),  # As DansGuardian and e2guardian write it.
    re.compile(rf'"?(?P<phrase>[^<>",;\t]+)"?\s*[,;\t]\s*"?{_WEIGHT}"?[,;\s]*'),
    re.compile(rf"(?P<phrase>[^<>,;\t]+?)\s*[=:]\s*{_WEIGHT}"),
    re.compile(r'"?(?P<phrase>[^<>",;\t]+)"?[,;\s]*(?P<weight>)'),
)
_TRAILING_WEIGHT = re.compile(rf"(?P<phrase>[^<>,;\t]+?) +{_WEIGHT}")
_HEADER = re.compile(r'(?i)"?(words?|wort|wörter|phrases?|terms?|begriffe?)"?\s*([,;\t].*)?')


def read_word_list(text: str, default_weight: int = DEFAULT_WEIGHT) -> tuple[dict[str, int], list[int]]:
    """The weight of each word or phrase in a list, and the numbers of the lines that cannot be read."""
    lines = {number: re.sub(r"(^|\s)#.*", "", line).strip() for number, line in enumerate(text.splitlines(), 1)}
    lines = {number: line for number, line in lines.items() if line.strip(',;"\t ') and not line.startswith("sep=")}
    if lines and _HEADER.fullmatch(lines[min(lines)]):
        del lines[min(lines)]
    # A number after a mere space is a weight only if that is how the list is written. Else it is a part of the phrase.
    spaced = sum(_TRAILING_WEIGHT.fullmatch(line[: 2 * MAX_PHRASE]) is not None for line in lines.values())
    patterns = (_TRAILING_WEIGHT, *_LINES) if spaced >= len(lines) / 2 else _LINES

    weights, unreadable = {}, []
    for number, line in lines.items():
        matches = (pattern.fullmatch(line) for pattern in patterns if len(line) <= 2 * MAX_PHRASE)
        found = next(filter(None, matches), None)
        phrase = " ".join(words.split(found["phrase"])) if found else ""
        weight = int(found["weight"] or default_weight) if found else 0
        if 0 < len(phrase) <= MAX_PHRASE and abs(weight) <= MAX_WEIGHT:
            weights[phrase] = weight
        else:
            unreadable.append(number)
    return weights, unreadable


def import_list(store: Store, name: str, text: str, default_weight: int = DEFAULT_WEIGHT) -> Change:
    """Add a word list, or replace the one of this name, and judge all that is stored by it."""
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise EditorError("Give the list a name of up to %(most)s characters.", most=MAX_NAME)
    too_long = EditorError("A word list may have 100,000 lines and 4 MB. Split it into several.")
    if len(text) > MAX_LIST_BYTES:
        raise too_long
    weights, unreadable = read_word_list(text, default_weight)
    if len(weights) > MAX_PHRASES:
        raise too_long
    if len(unreadable) >= len(weights) or "\x00" in text:
        raise EditorError("This is not a word list. Save it as text or CSV, with one word a line, such as: casino;50")
    before = word_lists.get(store, name)
    set_list(store, name, WordList(_id=name, weights=list(weights.items()), imported_at=now()))
    fields: dict[str, object] = {"words": len(weights)}
    if unreadable:
        fields["skipped_lines"] = [*map(str, unreadable[:20]), *["…"] * (len(unreadable) > 20)]
    return Change("word_list_imported", name, fields=fields, undo=_undo(name, before))


def lines_of(store: Store, name: str) -> list[str]:
    """A stored list, as `import_list` reads it."""
    return [f"{phrase};{weight}" for phrase, weight in _stored_list(store, name)["weights"]]


def remove_list(store: Store, name: str) -> Change:
    before = _stored_list(store, name)
    set_list(store, name, None)
    return Change("word_list_removed", name, undo=_undo(name, before))


def set_list(store: Store, name: str, word_list: WordList | None) -> None:
    if word_list:
        word_lists.put(store, word_list)
    else:
        word_lists.delete(store, name)


def held(store: Store, reason: str, limit: int) -> tuple[int, list[SearchDocument]]:
    """How many results are held back for this reason, and the newest of them."""
    [found] = Searcher(store).select([Selection((OneOf("held", (reason,)),), sort=("arrived",), limit=limit)])
    return found.total, found.documents


def changed_subjects(store: Store) -> list[PageRecord]:
    """The pages that wait for review since they have changed their subject, each with its `former_subject`.

    A front page stands for all under it, until it has been reviewed.
    """
    every = list(pages.with_changed_subject(store))
    folders = {page["_id"]: former.get("folder") for page in every if (former := page["former_subject"])}
    fronts = {folder: key for key, folder in folders.items() if folder}
    changed = [
        page
        for page in every
        if all(front == page["_id"] for folder, front in fronts.items() if page["_id"].startswith(folder))
    ]
    judged = standing.of_keys(store, [page["_id"] for page in changed]) if changed else {}
    undecided = {key for key, found in judged.items() if found.held == "changed" and found.out not in _DECIDED}
    return [page for page in changed if page["_id"] in undecided]


def bar(store: Store, phrases: Sequence[str], is_barred: bool = True) -> Change:
    """Keep words out of the suggestions, and a children's engine from searching for them. Or allow them again."""
    before = set(barred.barred(store))
    (barred.bar if is_barred else barred.unbar)(store, phrases)
    changed = sorted(before.symmetric_difference(barred.barred(store)))
    subject = ", ".join((changed or phrases)[:5]) + (", …" if len(changed) > 5 else "")
    if not changed:
        return Change("unchanged", subject)
    undo = Undo(step="barred_words", arguments={"phrases": changed, "is_barred": not is_barred})
    return Change("word_barred" if is_barred else "word_unbarred", subject, undo=undo)


def _stored_list(store: Store, name: str) -> WordList:
    if found := word_lists.get(store, name):
        return found
    raise EditorError("There is no word list “%(name)s”.", "`kuhcrawl children lists` shows them.", name=name[:100])


def _undo(name: str, before: WordList | None) -> Undo:
    return Undo(step="word_list", arguments={"name": name, "word_list": before})
