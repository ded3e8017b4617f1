"""A better spelling for a word that no document has. It comes from documents that the searcher may see."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA

from kuhcrawl.model import LANGUAGES
from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search.conditions import OneOf
from kuhcrawl.search.engines.engine import EngineQuery
from kuhcrawl.search.request import Wording
from kuhcrawl.search.results import snippets
from kuhcrawl.search.scope import Searcher
from kuhcrawl.search.stemming import QueryStemmer, StemmedQuery
from kuhcrawl.search.text import dictionary, stems, terms, words

MAX_CORRECTIONS, MAX_DOCUMENTS, MAX_BY_EAR = 3, 8, 6
INTERFACES = ("de", "en")
# A candidate costs so much for each edit, for each difference in sound, and if only a part of it is known.
EDIT, UNLIKE, MADE_UP, IN_TITLE = 0.4, 0.6, 3.0, -0.5
COMMON_RARITY = 570  # Rarer words of the lists are mostly names, and give way to a common word that sounds the same.
_UNHEARD = re.compile(r"(?<=[a-z])(?<![cps])h|(.)(?=\1)")  # A silent h, and the first of a double letter.


@dataclass(frozen=True)
class Spelling:
    searched_for: str
    words: list[str]  # The words to search for.
    did_you_mean: str | None = None


@dataclass(frozen=True, order=True)
class _Candidate:
    cost: float
    word: str
    language: str


@dataclass
class Speller:
    scope: Searcher
    stemmer: QueryStemmer
    stemmed: list[StemmedQuery]
    wording: Wording
    lang: str | None = None  # The searcher's choice, if the scope is narrowed to it.

    def mend(self, text: str) -> Spelling:
        """The query with the words mended that no document has. A real word is questioned, but left as it is."""
        offered, searched, parts = {}, {}, {}
        for word, is_in_other_language in self._unknown()[:MAX_CORRECTIONS]:
            real_in = [name for name in self._languages if dictionary.rarity(word, name) < dictionary.UNKNOWN]
            best = self._best(word, real_in or self._languages, by_ear_only=is_in_other_language)
            if best and (not real_in or self._is_safe(word, best)):
                searched[word] = best.word
            if best and (word in searched or not is_in_other_language):
                offered[word] = best.word
            if self._languages:
                parts[word] = self._parts(searched.get(word, word), best.language if best else self._languages[0])
        mended = [part for word in self.wording.words for part in (searched.get(word, word), *parts.get(word, ()))]
        return Spelling(_rewritten(text, searched), mended, _rewritten(text, offered) if offered else None)

    def _unknown(self) -> list[tuple[str, bool]]:
        """The words that no document in the query's language has, each with whether one in another language does."""
        quoted = {word for phrase in self.wording.phrases for word in phrase}
        known_in = self._languages_by_word()
        nowhere, elsewhere = [], []
        for word in [word.word for word in self.stemmed[0].words] if self.stemmed else ():
            if word in quoted or not word.isalpha() or words.is_unspaced(word):
                continue
            if not known_in[word]:
                nowhere.append((word, False))
            elif not known_in[word].issuperset(self._told) and known_in[word].isdisjoint(self._languages):
                elsewhere.append((word, True))
        return nowhere + elsewhere

    def _languages_by_word(self) -> dict[str, set[str]]:
        """For each word, the languages of the documents that have it in some variant."""
        found: dict[str, set[str]] = defaultdict(set)
        for query in self.stemmed:
            for word in query.known:
                counts = [self.stemmer.counts[variant.terms[0]] for variant in word.variants if variant.count]
                for part in word.word.split():
                    found[part].update(name for name in query.languages if any(count[name] for count in counts))
        return found

    @cached_property
    def _told(self) -> list[str]:
        """The languages that the query's stop words speak for. In keywords, such a word may be a part of a name."""
        told = words.languages_of(self.wording.words, least=1) if len(self.wording.words) > 2 else []
        return told if self.wording.is_sentence or any(map(self.stemmer.sizes.get, told)) else []

    @cached_property
    def _languages(self) -> list[str]:
        """The languages that the query may be in. If nothing tells, it is one of the index or of the interface."""
        if self.lang:
            return [self.lang if self.lang in LANGUAGES else words.OTHER]
        if self._told:
            return dictionary.likeliest(self.wording.words, self._told)
        return list(dict.fromkeys([*(language for language, _ in self.stemmer.sizes.most_common()), *INTERFACES]))

    def _best(self, word: str, languages: list[str], by_ear_only: bool) -> _Candidate | None:
        languages = [language for language in languages if self.stemmer.sizes[language]]
        if not languages or not 3 <= len(word) <= 40:
            return None
        found = self._by_ear(word, languages[:3])
        if by_ear_only:  # It may well be a name, so only a slight slip is believed.
            return min((candidate for candidate in found if candidate.cost <= EDIT), default=None)
        found += self._by_letters(word, languages)
        uses = Counter(candidate.word for candidate in found)
        return min(found, key=lambda candidate: (candidate.cost, -uses[candidate.word], candidate), default=None)

    def _by_letters(self, word: str, languages: list[str]) -> list[_Candidate]:
        """The words of the documents that the engine finds when it forgives typos."""
        # A slip in the ending can keep the stemmer from cutting it off.
        start = words.plain(word)[: max(6, len(word) - 3)]
        starts = dict.fromkeys([*(stems.term(word, language) for language in languages), start])
        queries = [EngineQuery((start,), "misspelt", limit=4) for start in starts]
        queries += [
            EngineQuery((sound,), "misspelt", ("sounds",), limit=4) for sound in sorted(set(map(words.sound, starts)))
        ]
        found = self.scope.narrowed([OneOf("analyser", tuple(languages))]).documents(queries)[: 2 * MAX_DOCUMENTS]
        texts = snippets.texts(self.scope.store, found)
        return [candidate for document in found for candidate in _near(word, document, texts[document["id"]])]

    def _by_ear(self, word: str, languages: list[str]) -> list[_Candidate]:
        """The language's own words that sound the same, if documents have them or a long part of them."""
        heard = [(other, name) for name in languages for other in dictionary.sounding_like(word, name)[:MAX_BY_EAR]]
        pieces = {(other, name): [other, *dictionary.parts(other, name)] for other, name in heard}
        counts = self.stemmer.count(stems.term(piece, name) for (_, name), found in pieces.items() for piece in found)
        candidates = []
        for (other, language), found in pieces.items():
            whole, *parts = (counts[stems.term(piece, language)][language] for piece in found)
            edits = _edits(word, other)
            if whole and 2 * edits <= len(word):
                candidates.append(_Candidate(EDIT * edits, self._as_written(other, language), language))
            elif 5 * edits <= len(word) and any(
                count and len(part) > 4 for part, count in zip(found[1:], parts, strict=True)
            ):
                candidates.append(_Candidate(EDIT * edits + MADE_UP, other, language))
        return candidates

    def _as_written(self, word: str, language: str) -> str:
        """The word lists write ss for ß, so a document has to tell which it is."""
        if language != "de" or "ss" not in word:
            return word
        query = EngineQuery((stems.term(word, language),), conditions=(OneOf("analyser", (language,)),), limit=1)
        found = self.scope.documents([query])
        text = " ".join([*(document["title"] for document in found), *snippets.texts(self.scope.store, found).values()])
        written = re.search(word.replace("ss", "(?:ss|ß)"), text.lower())
        return written[0] if written else word

    def _is_safe(self, word: str, best: _Candidate) -> bool:
        """Whether a real word gives way: to its own spelling with accents, or to one that sounds just the same.

        A common word does so only in a sentence whose other words stand beside the new one in some document.
        """
        if words.fold(best.word) == words.fold(word):
            return True
        rarity = dictionary.rarity(word, best.language)
        if rarity > COMMON_RARITY:
            sounds_same = words.sound(words.fold(word)) == words.sound(words.fold(best.word))
            return sounds_same and dictionary.rarity(best.word, best.language) < rarity
        others = [other.variants[0].terms[0] for other in self.stemmed[0].words if other.word != word]
        if not (others and self.wording.is_sentence) or _UNHEARD.sub("", word) != _UNHEARD.sub("", best.word):
            return False
        together = (stems.term(best.word, best.language), *others[:5])
        return self.scope.ask([EngineQuery(together, conditions=(OneOf("analyser", (best.language,)),))])[0].total > 0

    def _parts(self, word: str, language: str) -> list[str]:
        """A compound that no document has is searched for by its parts as well."""
        parts = dictionary.parts(word, language)
        term = stems.term(word, language)
        return parts if parts and not self.stemmer.count([term])[term].total() else []


def _near(word: str, document: SearchDocument, text: str) -> list[_Candidate]:
    """The words of a document that are near the typed one. Sounding alike counts for more, and so does the title."""
    language = document["analyser"]
    allowed = 0 if len(word) < 4 else 1 if len(word) < 7 else 2
    named = set(words.split(" ".join([document["title"], *document.get("topics", ()), *document.get("tags", ())])))
    present, _ = words.count(text[: snippets.MAX_TEXT // 4])
    near = process.extract(word, list(present), scorer=OSA.distance, score_cutoff=allowed + 1, limit=8)
    term, found = stems.term(word, language), []
    for candidate in named.union(other for other, _, _ in near) - words.stop_words(language):
        other = stems.term(candidate, language)
        if other == term or not terms.weight(document, other):
            continue
        edits = _edits(word, candidate)
        unlike = min(_unlike(term, other), _unlike(words.plain(word), words.plain(candidate)))
        is_near = edits <= allowed or (len(term) > 4 and OSA.distance(term, other) == 1)
        is_long_name = candidate in named and len(term) > 5 and 3 * edits <= 2 * len(word)
        if is_near or unlike <= (1 if is_long_name else 0):
            found.append(
                _Candidate(EDIT * edits + UNLIKE * unlike + IN_TITLE * (candidate in named), candidate, language)
            )
    return found


def _edits(one: str, other: str) -> int:
    return min(OSA.distance(one, other), OSA.distance(words.fold(one), words.fold(other)))


def _unlike(one: str, other: str) -> int:
    return OSA.distance(words.sound(one), words.sound(other))


def _rewritten(text: str, better: dict[str, str]) -> str:
    def mended(typed: re.Match[str]) -> str:
        word = better.get(typed[0].lower())
        return typed[0] if not word else word.capitalize() if typed[0].istitle() else word

    return words.WORD.sub(mended, words.normal(text)) if better else text
