"""Reorders the best results of a question with a cross-encoder, and quotes the answer (KUHCRAWL_RERANK=1)."""

from collections.abc import Callable
from dataclasses import dataclass

from kuhcrawl.model.search import Quotation
from kuhcrawl.policy.quoting import quotable
from kuhcrawl.search import standing
from kuhcrawl.search.audience import Audience
from kuhcrawl.search.models.loading import RERANKER
from kuhcrawl.search.plan import Match
from kuhcrawl.search.request import Query
from kuhcrawl.search.results import passages, snippets
from kuhcrawl.search.results.hits import Excerpt, excerpts_of, found_words
from kuhcrawl.search.text import stems, words
from kuhcrawl.search.wording import Wording, read
from kuhcrawl.store import Store

CANDIDATES = 10
PLACE_COST = 0.25  # What each place further down by words takes from the model's score.
CONFIDENT = 3.5  # The score that a sentence, and also its passage, needs to be shown as the answer.
# The model takes a giraffe's height for its age. So each needs more by the share of the words that the answer lacks.
SENTENCE_DOUBT = 9.0
PASSAGE_DOUBT = 3.0
MAX_SENTENCES = 8  # Of the best passage, so many are tried as the answer.
MAX_ANSWER_LETTERS = 600

Score = Callable[[str, str], float]  # How well a passage, the second argument, answers a question.


@dataclass(frozen=True)
class Reranked:
    matches: list[Match]
    answer: Quotation | None = None
    by_words_alone: bool = False  # The model was wanted, but it was missing or busy.


def rerank(store: Store, query: Query, wording: Wording, question: str, matches: list[Match]) -> Reranked:
    """`question` is the query with its spelling mended. The model does not help with a few keywords."""
    is_wanted = store.config.rerank and wording.is_question and query.sort != "date"
    if not (is_wanted and matches and (query.page - 1) * query.size < CANDIDATES):
        return Reranked(matches)
    with RERANKER.borrow(store.config) as model:
        if model is None:
            return Reranked(matches, by_words_alone=True)
        score = model.score
        head = matches[:CANDIDATES]
        excerpts = excerpts_of(store, head)
        sentences = [_passage(match, excerpt) for match, excerpt in zip(head, excerpts, strict=True)]
        order = _order(score, question, head, sentences)
        best = order[0]
        answer = None
        if query.page == 1:
            answer = _answer(score, question, head[best], excerpts[best], sentences[best])
        if query.page == 1 and not answer and (page := _listed_page(store, query, head[best])):
            language = head[best].document["analyser"]
            passage = passages.best(page.text, _content_words(question, language), language)
            answer = _answer(score, question, head[best], page, passage)
    return Reranked([head[place] for place in order] + matches[CANDIDATES:], answer)


def _passage(match: Match, excerpt: Excerpt) -> list[str]:
    text = snippets.beneath(match.document["title"], excerpt.text)
    return passages.best(text, found_words(match), match.document["analyser"])


def _order(score: Score, question: str, head: list[Match], sentences: list[list[str]]) -> list[int]:
    """For each place, the former place of the match that takes it.

    A result stays where it is if editors have raised or lowered it, or if it has no text that the model may read.
    """
    scores = {}
    for place, match in enumerate(head):
        is_decided = match.document.get("demoted") or "boost" in match.document
        if sentences[place] and not is_decided:
            scores[place] = score(question, _titled(match, sentences[place])) - PLACE_COST * place
    best_first = sorted(scores, key=lambda place: -scores[place])
    moves = dict(zip(scores, best_first, strict=True))
    return [moves.get(place, place) for place in range(len(head))]


def _answer(score: Score, question: str, match: Match, excerpt: Excerpt, sentences: list[str]) -> Quotation | None:
    """The best sentence, with the better of its two neighbours if there is room."""
    scores = [score(question, _titled(match, [sentence])) for sentence in sentences[:MAX_SENTENCES]]
    if max(scores, default=0) < CONFIDENT:
        return None
    # Under a title that asks the same question, every sentence scores high, and the first one is the answer.
    best = 0 if _title_asks_it(match) else scores.index(max(scores))
    neighbours = [number for number in (best - 1, best + 1) if 0 <= number < len(scores)]
    second = max(neighbours, key=lambda number: scores[number], default=best)
    both = " ".join(sentences[min(best, second) : max(best, second) + 1])
    room = min(MAX_ANSWER_LETTERS, excerpt.max_chars or MAX_ANSWER_LETTERS)
    text = both if len(both) <= room else sentences[best]
    lacking = _share_lacking(question, _titled(match, [text]), match.document["analyser"])
    if len(text) > room or max(scores) < CONFIDENT + SENTENCE_DOUBT * lacking:
        return None
    if score(question, _titled(match, sentences)) < CONFIDENT + PASSAGE_DOUBT * lacking:
        return None
    return {"text": text, "url": excerpt.section["url"] if excerpt.section else match.document["url"]}


def _listed_page(store: Store, query: Query, match: Match) -> Excerpt | None:
    """A listing is found and shown by the partner's words. Its page may still answer, if the searcher may read it."""
    key = snippets.key_of(match.document)
    if "text_in" in match.document or not standing.may_see(store, Audience.of(store.config, query.signed_in), key):
        return None
    page = next((fact for fact in standing.of_keys(store, [key])[key].crawled if "format" in fact), None)
    if not page:
        return None
    allowed = quotable(page.get("text") or "", page.get("restrictions"))
    return Excerpt(snippets.beneath(page.get("title") or "", allowed.text), allowed.max_chars)


def _content_words(question: str, language: str) -> list[str]:
    return [word for word in read(question).words if word not in words.stop_words(language)]


def _share_lacking(question: str, text: str, language: str) -> float:
    """Of the question's words."""
    asked = {stems.term(word, language): word for word in _content_words(question, language)}
    if not asked:
        return 0
    return 1 - len({term for _, _, term in snippets.marks(words.normal(text), asked, language)}) / len(asked)


def _title_asks_it(match: Match) -> bool:
    """Whether the title has all words of the question. With only one or two, it merely names the subject."""
    terms = {term for variant in match.found for term in variant.terms}
    return not match.relaxed and len(terms) > 2 and terms <= set(match.document["subject"].split())


def _titled(match: Match, sentences: list[str]) -> str:
    """A passage often calls its subject only "it", so the model reads the title first."""
    title = match.document["title"]
    return " ".join([f"{title}.", *sentences] if title else sentences)
