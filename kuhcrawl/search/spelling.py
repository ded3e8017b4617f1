"""A better spelling for a word that no document has. It comes from documents that the searcher may see."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA

from kuhcrawl.model import LANGUAGES
from kuhcrawl.model.search import SearchDocument
from kuhcrawl.search.conditions import Has, OneOf, all_of, any_of
from kuhcrawl.search.plan import EVERY_DOCUMENT, Plan, Reading, Results, Selection, Spelt, Word
from kuhcrawl.search.results import snippets
from kuhcrawl.search.searcher import USUAL_LANGUAGES, Searcher
from kuhcrawl.search.text import dictionary, stems, terms, words
from kuhcrawl.search.wording import Wording

MAX_CORRECTIONS = 3
MAX_BY_EAR = 6
SHORT_WORD = 6  # As a keyword, so short a word may well be a name that is one letter from another.
COMMON_RARITY = 570  # Rarer words of the lists are mostly names, and give way to a common word that sounds the same.

# What a candidate costs
EDIT = 0.4
UNLIKE = 0.6  # For each difference in sound.
MADE_UP = 3.0  # Documents have only a part of it.
IN_TITLE = -0.5

_UNHEARD = re.compile(r"(?<=[a-z])(?<![cps])h|(.)(?=\1)")  # A silent h, and the first of a double letter.
_VOWELS = re.compile("[aeiou]")
_RETRIEVED = ("id", "key", "url", "text_in", "title", "description", "analyser", "typed", "telling", "muted")


@dataclass(frozen=True)
class Spelling:
    searched_for: str
    words: list[str]  # The words to search for.
    did_you_mean: str | None = None


@dataclass(frozen=True, order=True)
class _Candidate:
    cost: float
    word: str  # Its accents and its ß may be spelt out.
    language: str
    document: SearchDocument | None = field(default=None, compare=False)  # It tells how the word is written.


@dataclass
class Speller:
    searcher: Searcher
    wording: Wording
    plan: Plan
    results: Results
    lang: str | None = None  # The searcher's choice, if the search is narrowed to it.

    def mend(self, text: str) -> Spelling:
        """The query with the words mended that no document has. A real word is questioned, but left as it is."""
        offered, searched, parts = {}, {}, {}
        for word, most_cost in self._unknown()[:MAX_CORRECTIONS]:
            is_nowhere = most_cost == math.inf
            real_in = [name for name in self._languages if dictionary.rarity(word, name) < dictionary.UNKNOWN]
            if real_in and self.wording.is_question:  # Nearly every question has such a word, and by ear is cheap.
                most_cost = min(most_cost, 2 * EDIT)
            best = self._best(word, real_in or self._languages, most_cost)
            if best and (self._real_word_gives_way(word, best) if real_in else self._is_slip(word, best)):
                searched[word] = best.word
            if best and (word in searched or (is_nowhere and not self._is_surely_meant(word, real_in))):
                offered[word] = best.word
            # A compound that no document has is searched for by its parts as well.
            if best and word in searched and best.cost >= MADE_UP:
                parts[word] = dictionary.parts(best.word, best.language)
            elif word not in searched and is_nowhere and self._languages:
                parts[word] = dictionary.parts(word, self._languages[0])
        mended = [part for word in self.wording.words for part in (searched.get(word, word), *parts.get(word, ()))]
        return Spelling(_rewritten(text, searched), mended, _rewritten(text, offered) if offered else None)

    def _unknown(self) -> list[tuple[str, float]]:
        """The words that may be misspelt, each with what its mending may cost.

        A word that documents have after all, in another language or by its stem, is mended only by ear and slightly.
        """
        nowhere, elsewhere = [], []
        for word in self._reading.words if self._reading else ():
            is_plain = word.text.isalpha() and not words.is_unspaced(word.text) and not word.is_optional
            # The narrower words of a keyword are not counted, and may well be there.
            kinds = ("parts",) if self.wording.is_question else ("parts", "narrower")
            if not is_plain or any(variant.kind in kinds for variant in word.variants):
                continue
            known_in = set(self.results.frequencies[word.text])
            if not known_in:
                nowhere.append((word.text, math.inf))
            elif not known_in.issuperset(self._told) and known_in.isdisjoint(self._languages):
                elsewhere.append((word.text, EDIT))
            elif self._has_only_its_stem(word):
                elsewhere.append((word.text, 2 * EDIT))
        return nowhere + elsewhere

    def _has_only_its_stem(self, word: Word) -> bool:
        """Whether a keyword is no word of the language, and no hit has it as it was typed: `profet` finds "Prof"."""
        first = [hit.document for hit in self.results.hits if not hit.batch]
        is_real = any(dictionary.rarity(word.text, language) < dictionary.UNKNOWN for language in self._languages)
        if self.wording.is_question or is_real or not first:
            return False
        typed = [(document, stems.term(word.text, document["analyser"])) for document in first]
        return not any(terms.weight(found, term) and terms.has_form(found, term, word.text) for found, term in typed)

    @cached_property
    def _sizes(self) -> Counter[str]:
        return self.results.frequencies[EVERY_DOCUMENT]

    @cached_property
    def _reading(self) -> Reading | None:
        """The likeliest one has few words that no document has, and then many that some have."""

        def likelihood(reading: Reading) -> tuple[int, int]:
            known = sum(any(map(self.results.frequencies[word.text].get, reading.languages)) for word in reading.words)
            return known - len(reading.words), known

        present = [reading for reading in self.plan.readings if any(map(self._sizes.get, reading.languages))]
        return max(present, key=likelihood, default=None)

    @cached_property
    def _told(self) -> list[str]:
        """The languages that the query's stop words speak for. In keywords, such a word may be a part of a name."""
        told = list(self.plan.spoken)
        return told if self.wording.is_question or any(map(self._sizes.get, told)) else []

    @cached_property
    def _languages(self) -> list[str]:
        """The languages that the query may be in. If nothing tells, it is one of the index or of the interface."""
        if self.lang:
            return [self.lang if self.lang in LANGUAGES else words.OTHER]
        if self._told:
            return dictionary.likeliest(self.wording.words, self._told)
        return list(dict.fromkeys([*(language for language, _ in self._sizes.most_common()), *USUAL_LANGUAGES]))

    def _best(self, word: str, languages: list[str], most_cost: float) -> _Candidate | None:
        """One request asks for the documents with a like spelling, and for the language's words that sound the same."""
        languages = [language for language in languages if self._sizes[language]]
        if not languages or not 3 <= len(word) <= 40:
            return None
        heard = [(other, name) for name in languages[:3] for other in dictionary.sounding_like(word, name)[:MAX_BY_EAR]]
        by_ear = {pair: _having(*pair) for other, name in heard for pair in _with_parts(other, name)}
        by_letters = _spelt_like(word, languages) if most_cost == math.inf else []
        answers = self.searcher.select([*by_ear.values(), *by_letters])
        having = {pair: answer.documents for pair, answer in zip(by_ear, answers, strict=False)}

        found = []
        for other, language in heard:
            edits = _edits(word, other)
            if having[other, language] and 2 * edits <= len(word):
                found.append(_Candidate(EDIT * edits, other, language, having[other, language][0]))
            elif 5 * edits <= len(word) and any(having[pair] for pair in _with_parts(other, language) if pair[0][4:]):
                found.append(_Candidate(EDIT * edits + MADE_UP, other, language))
        found = [candidate for candidate in found if candidate.cost <= most_cost]
        documents = {document["id"]: document for answer in answers[len(by_ear) :] for document in answer.documents}
        written = [candidate for document in documents.values() for candidate in _near(word, document)]
        found += written

        uses = Counter(candidate.word for candidate in found)
        best = min(found, key=lambda candidate: (candidate.cost, -uses[candidate.word], candidate), default=None)
        if not best:
            return None
        # Of its inflections in the documents, the nearest to what was typed.
        term = stems.term(best.word, best.language)
        same = [best, *(one for one in written if stems.term(one.word, one.language) == term)]
        return self._as_written(min(same, key=lambda one: (_edits(word, one.word), one.cost)))

    def _as_written(self, best: _Candidate) -> _Candidate:
        """The index has no accents, and the word lists write ss for ß. So a document has to tell."""
        if not best.document or (best.language == "en" and best.word.isascii()):
            return best
        folded = words.fold(best.word)
        text = " ".join([best.document["title"], *snippets.texts(self.searcher.store, [best.document]).values()])
        written = re.search(rf"(?<!\w){words.pattern(folded)}(?!\w)", words.normal(text).lower())
        return replace(best, word=written[0]) if written and words.fold(written[0]) == folded else best

    def _is_surely_meant(self, word: str, languages: list[str]) -> bool:
        """A common word in a question is no mistake just because no document has it."""
        return self.wording.is_question and any(dictionary.rarity(word, name) <= COMMON_RARITY for name in languages)

    def _is_slip(self, word: str, best: _Candidate) -> bool:
        """A short keyword such as `httpx` or `ujson` gives way only to a word that has its letters or its sounds."""
        if len(word) > SHORT_WORD or self.wording.is_question:
            return True
        typed, meant = words.fold(word), words.fold(best.word)
        if set(typed) <= set(meant):
            return True
        sounds_alike = any(
            _VOWELS.sub("", words.sound(one)) == _VOWELS.sub("", words.sound(other))
            for one, other in ((typed, meant), (stems.term(word, best.language), stems.term(best.word, best.language)))
        )
        return (sounds_alike and not typed.endswith(meant)) or meant in dictionary.sounding_like(word, best.language)

    def _real_word_gives_way(self, word: str, best: _Candidate) -> bool:
        """It does so to its own spelling with accents, or to a word that sounds just the same.

        A common word does so only in a question, and only if some document has the new one in its title or beside the
        question's other words.
        """
        if words.fold(best.word) == words.fold(word):
            return True
        rarity = dictionary.rarity(word, best.language)
        if rarity > COMMON_RARITY:
            is_commoner = dictionary.rarity(best.word, best.language) < rarity
            return is_commoner and not _unlike(words.fold(word), words.fold(best.word))
        others = [other for other in self._reading.words if other.text != word] if self._reading else []
        if not (others and self.wording.is_question) or _UNHEARD.sub("", word) != _UNHEARD.sub("", best.word):
            return False
        term = stems.term(best.word, best.language)
        beside = all_of([Has((term,)), *(other.condition() for other in others)])
        fitting = (OneOf("analyser", (best.language,)), any_of([beside, Has((term,), terms.Level.TITLE)]))
        return self.searcher.select([Selection(fitting)])[0].total > 0


def _with_parts(word: str, language: str) -> list[tuple[str, str]]:
    return [(piece, language) for piece in (word, *dictionary.parts(word, language))]


def _having(word: str, language: str) -> Selection:
    conditions = OneOf("analyser", (language,)), Has((stems.term(word, language),))
    return Selection(conditions, limit=1, retrieve=_RETRIEVED)


def _spelt_like(word: str, languages: list[str]) -> list[Selection]:
    """The documents that the engine finds when it forgives typos in the word, in its start, or in its sound."""
    plain = words.plain(word)
    start = plain[: max(6, len(plain) - 3)]
    starts = dict.fromkeys([*(stems.term(word, language) for language in languages), start])
    spellings = [Spelt((plain,), ("typed", "telling"), "misspelt"), Spelt((start,), ("typed", "telling"), "begun")]
    spellings += [Spelt((sound,), ("sounds",), "misspelt") for sound in sorted(set(map(words.sound, starts)))]
    in_languages = (OneOf("analyser", tuple(languages)),)
    return [Selection(in_languages, spelt, limit=4, retrieve=_RETRIEVED) for spelt in spellings]


def _near(word: str, document: SearchDocument) -> list[_Candidate]:
    """The words of a document that are near the typed one. Sounding alike counts for more, and so does the title."""
    language = document["analyser"]
    allowed = 0 if len(word) < 4 else 1 if len(word) < 7 else 2
    named = set(document["typed"].split(";"))
    near = process.extract(
        words.plain(word), document["telling"].split(";"), scorer=OSA.distance, score_cutoff=allowed + 2, limit=8
    )
    term, found = stems.term(word, language), []
    for candidate in filter(str.isalpha, named.union(other for other, _, _ in near) - words.stop_words(language)):
        other = stems.term(candidate, language)
        if other == term or other in document["muted"].split(";"):
            continue
        edits = _edits(word, candidate)
        unlike = min(_unlike(term, other), _unlike(words.plain(word), candidate))
        is_near = edits <= allowed or (len(term) > 4 and OSA.distance(term, other) == 1)
        is_long_name = candidate in named and len(term) > 5 and 3 * edits <= 2 * len(word)
        if is_near or unlike <= (1 if is_long_name else 0):
            cost = EDIT * edits + UNLIKE * unlike + IN_TITLE * (candidate in named)
            found.append(_Candidate(cost, candidate, language, document))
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
