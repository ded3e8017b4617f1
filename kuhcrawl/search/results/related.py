"""The topics that are related to a search."""

from collections import Counter
from collections.abc import Sequence

from kuhcrawl.model.search import Hit, SearchDocument
from kuhcrawl.search.plan import Match, Results
from kuhcrawl.search.request import Query
from kuhcrawl.search.text import dictionary, stems, terms, words

MAX_RELATED = 8
MIN_LETTERS, MAX_LETTERS = 4, 30
EVERYDAY_RARITY = 400  # In centibels. More frequent words occur over once in 10,000, and say little about a subject.
TITLE_BONUS = 2
MAX_WEIGHED = 30  # So many of the results' own words are looked up in all the results of the page.


def related(results: Results, page: list[Match], hits: list[Hit], query: Query, searched: list[str]) -> list[str]:
    """Tags, and if they are too few, words of the results. There are more than MAX_RELATED, as some may be barred."""
    chosen = [query.topic] if isinstance(query.topic, str) else query.topic or []
    asked = [*searched, *words.split(" ".join(chosen))]
    documents = [match.document for match in page]
    # The whole match set of a question is wide, and its tags say little.
    counted = Counter[str]() if any(match.relaxed for match in results.hits) else results.facets.get("topic", Counter())
    found = _tags(counted, results.total, documents, asked)
    if len(found) < MAX_RELATED:
        found += _own_words(documents, [hit["snippet"] for hit in hits], [*asked, *words.split(" ".join(found))])
    return found


def _tags(topics: Counter[str], total: int, page: Sequence[SearchDocument], asked: Sequence[str]) -> list[str]:
    """Tags that occur together with what was asked, most of all on this page, and then in the whole match set."""
    scores = {topic: count / total for topic, count in topics.items()}
    distinct = {(document["title"], document["description"]): document for document in page}
    for document in distinct.values():
        for tag in {*document.get("topic", ()), *document.get("tags", ())}:
            scores[tag] = scores.get(tag, 0) + 1 / len(page)
    language = page[0]["analyser"] if page else words.OTHER
    said = {stems.term(word, language) for word in asked}
    best: dict[str, str] = {}
    for tag in sorted(scores, key=lambda tag: (-scores[tag], tag))[: 3 * MAX_RELATED]:
        if not said.issuperset(terms.terms_of(tag, language)):
            best.setdefault(tag.lower(), tag)
    return list(best.values())


def _own_words(page: Sequence[SearchDocument], snippets: Sequence[str], asked: Sequence[str]) -> list[str]:
    """For results without tags: the telling words of their titles and snippets that several of them share."""
    untagged = [
        pair for pair in zip(page, snippets, strict=True) if not pair[0].get("topic") and not pair[0].get("tags")
    ]
    if not untagged:
        return []
    language = untagged[0][0]["analyser"]
    said = {stems.term(word, language) for word in asked}
    spellings: dict[str, str] = {}
    scores: Counter[str] = Counter()
    for document, snippet in untagged:
        if document["analyser"] != language:
            continue
        for term, word in _telling_words(f"{snippet} {document['title']}", language).items():
            if term not in said:
                spellings.setdefault(term, word)
                scores[term] += TITLE_BONUS if term in document["subject"].split() else 1
    weighed = [term for term, _ in scores.most_common(MAX_WEIGHED)]
    sharing = Counter(term for document in page for term in weighed if terms.weight(document, term))
    # A word that every result has would narrow nothing, and one that a single result has is no topic.
    ranked = sorted(
        weighed, key=lambda term: (1 < sharing[term] < len(page), scores[term] + sharing[term]), reverse=True
    )
    return [spellings[term] for term in ranked if sharing[term]][: 2 * MAX_RELATED]


def _telling_words(text: str, language: str) -> dict[str, str]:
    """By their terms, the words that are not everyday ones. In German only nouns count, which begin with a capital."""
    found: dict[str, str] = {}
    everyday = _everyday_words(language)
    for word in words.WORD.findall(words.normal(text)):
        is_candidate = MIN_LETTERS <= len(word) <= MAX_LETTERS and word.isalpha() and word.lower() not in everyday
        if is_candidate and (language != "de" or word[0].isupper()):
            found.setdefault(stems.term(word.lower(), language), word)
    return found


@dictionary.built_once
def _everyday_words(language: str) -> frozenset[str]:
    if language == words.OTHER:
        return frozenset()
    frequent = (word for word, rarity in dictionary.common(language) if rarity < EVERYDAY_RARITY)
    return frozenset([*frequent, *words.stop_words(language)])
