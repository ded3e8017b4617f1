"""Checks documents against conditions here, and not in an engine. For a phrase it reads their texts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search.conditions import Condition, Says, TextNeeded, leaves
from kuhcrawl.search.text import words

MAX_WORDS_READ = 1_000_000  # One search reads so many words. Each further phrase in a text counts them again.
WORDS_PER_TEXT = 300  # Fetching a text costs as much as reading so many words.


@dataclass
class Sieve:
    """It serves one search, and keeps to one budget."""

    read_texts: Callable[[list[SearchDocument]], dict[str, str]]  # By the documents' ids.
    words_read: int = 0
    is_spent: bool = False  # Some documents were left out unread.

    def sift(self, documents: Iterable[SearchDocument], conditions: Sequence[Condition]) -> list[SearchDocument]:
        """Those that meet the conditions, as far as the budget goes."""
        phrases = [leaf.phrase for condition in conditions for leaf in leaves(condition) if isinstance(leaf, Says)]

        def admits(document: Mapping[str, object]) -> bool:
            return all(condition.admits(document) for condition in conditions)

        kept, unread = [], []
        for document in documents:
            try:
                kept += [document] if admits(document) else []
            except TextNeeded:
                if self.words_read >= MAX_WORDS_READ:
                    self.is_spent = True
                    break
                suspected = sum(phrase.may_be_in(document["pairs"]) for phrase in phrases)
                self.words_read += WORDS_PER_TEXT + suspected * -document["brevity"]
                kept.append(document)
                unread.append(document)
        texts = self.read_texts(unread) if unread else {}
        failed = {one["id"] for one in unread if not admits({**one, "passages": _passages(one, texts[one["id"]])})}
        return [document for document in kept if document["id"] not in failed]


def _passages(document: SearchDocument, text: str) -> list[str]:
    named = [document["title"], *document.get("topics", ()), *document.get("tags", ()), document.get("author", "")]
    return [words.normal(passage).lower() for passage in (*named, text)]
