"""Phrases and excluded words. The index knows no word order, and an engine need not negate. Both are checked here."""

import re
from functools import lru_cache

from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search.request import Wording
from kuhcrawl.search.results import snippets
from kuhcrawl.search.text import pairs, stems, words
from kuhcrawl.store import Store

# One search reads up to MAX_TEXTS texts. Of long ones it reads fewer, but never fewer than MIN_TEXTS.
MIN_TEXTS, MAX_TEXTS, MAX_WORDS_READ = 30, 150, 50_000
MAX_TRIES = 200  # In one text, so many places are looked at that roughly spell a phrase.


class Sieve:
    """It serves one search, and keeps to one budget for reading texts."""

    def __init__(self, store: Store, wording: Wording) -> None:
        self._store = store
        self._unwanted_words = [found[0] for found in wording.without if len(found) == 1]
        self._unwanted_terms: dict[str, set[str]] = {}  # By language.
        self._wanted = [_Phrase(phrase) for phrase in wording.phrases]
        self._unwanted = [_Phrase(phrase) for phrase in wording.without if len(phrase) > 1]
        self._verdicts: dict[str, bool] = {}
        self._texts_read = self._words_read = 0
        self.is_exhausted = False  # Some documents were left out because the budget was spent.

    def sift(self, found: list[SearchDocument]) -> list[SearchDocument]:
        """Those with each phrase, and with no excluded phrase and no excluded word in any inflection."""
        if not (self._wanted or self._unwanted or self._unwanted_words):
            return found
        to_read = []
        for document in found:
            if document["id"] not in self._verdicts and (suspected := self._judge_unread(document)) is not None:
                to_read.append((document, suspected))
        texts = snippets.texts(self._store, [document for document, _ in to_read])
        for document, suspected in to_read:
            named = [
                document["title"],
                *document.get("topics", ()),
                *document.get("tags", ()),
                document.get("author", ""),
            ]
            parts = [words.normal(part).lower() for part in (*named, texts[document["id"]])]
            has_all = all(phrase.is_in(parts) for phrase in self._wanted)
            self._verdicts[document["id"]] = has_all and not any(phrase.is_in(parts) for phrase in suspected)
        return [document for document in found if self._verdicts[document["id"]]]

    def _judge_unread(self, document: SearchDocument) -> list["_Phrase"] | None:
        """Give a verdict if that needs no text. Otherwise return the excluded phrases that the text may have."""
        self._verdicts[document["id"]] = False
        bits = pairs.bits_of(document.get("pairs"))
        if self._has_unwanted_word(document) or not all(phrase.probe.may_be_in(bits) for phrase in self._wanted):
            return None
        suspected = [phrase for phrase in self._unwanted if phrase.probe.may_be_in(bits)]
        if not (self._wanted or suspected):
            self._verdicts[document["id"]] = True
            return None
        if self._texts_read >= (MAX_TEXTS if self._words_read < MAX_WORDS_READ else MIN_TEXTS):
            self.is_exhausted = True
            return None
        self._texts_read += 1
        self._words_read += len(bits) * max(len(suspected), 1)
        return suspected

    def _has_unwanted_word(self, document: SearchDocument) -> bool:
        language = document["analyser"]
        if language not in self._unwanted_terms:
            self._unwanted_terms[language] = {f";{stems.term(word, language)};" for word in self._unwanted_words}
        present = f";{document['head']}{document['body']}" if self._unwanted_words else ""
        return any(term in present for term in self._unwanted_terms[language])


class _Phrase:
    def __init__(self, found: list[str]) -> None:
        self.probe = pairs.Probe(found)
        self._words = found
        self._exactly = _spaced(found)

    def is_in(self, texts: list[str]) -> bool:
        roughly = re.compile(r"[\W_]{0,20}".join(map(_spellings, self._words)))
        for text in texts:
            start = 0
            for _ in range(MAX_TRIES):
                if not (found := roughly.search(text, start)):
                    break
                if self._exactly in _spaced(words.split(text[max(0, found.start() - 1) : found.end() + 2])):
                    return True
                start = found.start() + 1
        return False


@lru_cache(maxsize=1000)
def _spellings(word: str) -> str:
    """With the word as typed, for accents that the usual spellings lack. It is atomic, since both may match."""
    usual = words.pattern(words.fold(word))
    return usual if words.fold(word) == word else f"(?>{re.escape(word)}|{usual})"


def _spaced(found: list[str]) -> str:
    return f" {words.fold(' '.join(found))} "
