"""Finds what more sites mention in a period than their earlier posts and their language lead one to expect.

Each site counts once. The number of sites is taken to follow a Poisson distribution, and the surprise is the
logarithm of how much likelier the count is under a higher rate than under the expected one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import exp, log

from kuhcrawl.model.trends import Post

LEAST_RISE = 3  # So many times the expected number of sites.
UNSEEN_POSTS = 0.3  # What has never been seen is taken to be in so many of all posts that were read.
JARGON_FACTOR = 5  # Where no earlier posts tell, a word may be so much commoner in posts than in its language.
HABIT_POSTS = 5  # A site needs so many posts to show a habit,
HABIT_SHARE = 0.8  # which is what this share of them has: a signature, a blogroll, a default tag.


@dataclass(frozen=True)
class Kind:
    """One kind of thing that posts mention."""

    found_in: Callable[[Post], Iterable[str]]
    least_sites: int
    least_surprise: float
    frequency: Callable[[str, str], float] = lambda term, language: 0  # Its share of a language's words.


@dataclass(frozen=True)
class Rise:
    term: str
    posts: list[Post]
    sites: int
    surprise: float


class Tally:
    """How often the things of one kind occur in the recent posts, and in the earlier ones that are then added."""

    def __init__(self, kind: Kind, recent: Sequence[Post]) -> None:
        self._kind = kind
        mentioning = defaultdict(list)
        for post in recent:
            for term in kind.found_in(post):
                mentioning[term].append(post)
        self._recent = {term: posts for term, posts in mentioning.items() if _sites(posts) >= kind.least_sites}
        # The more terms there are, the higher some of them rise by chance.
        self._least_surprise = max(kind.least_surprise, log(len(self._recent) or 1))
        self._recent_posts = Counter(post.language for post in recent)
        self._recent_words = Counter[str]()
        for post in recent:
            self._recent_words[post.language] += len(post.title.split()) + len(post.text.split())
        self._sites_by_size: dict[str, Counter[int]] = defaultdict(Counter)  # For each language.
        for (language, _), size in Counter((post.language, post.site) for post in recent).items():
            self._sites_by_size[language][size] += 1
        self._posts_of_site = Counter(post.site for post in recent)
        self._uses_on_site = Counter((term, post.site) for term, posts in self._recent.items() for post in posts)
        self._earlier_posts = Counter[str]()
        self._earlier_uses = Counter[tuple[str, str]]()

    def add_earlier(self, post: Post) -> None:
        self._earlier_posts[post.language] += 1
        self._posts_of_site[post.site] += 1
        for term in self._recent.keys() & self._kind.found_in(post):
            self._earlier_uses[term, post.language] += 1
            if (term, post.site) in self._uses_on_site:
                self._uses_on_site[term, post.site] += 1

    def rises(self, language: str = "") -> list[Rise]:
        """In one language or in all, the most surprising first."""
        found = []
        for term, mentioning in self._recent.items():
            posts = [post for post in mentioning if language in ("", post.language) and not self._is_habit(term, post)]
            if (sites := _sites(posts)) < self._kind.least_sites:
                continue
            expected = sum(self._expected_sites(term, each) for each in {post.language for post in posts})
            surprise = sites * log(sites / expected) - sites + expected
            if sites >= LEAST_RISE * expected and surprise >= self._least_surprise:
                found.append(Rise(term, posts, sites, surprise))
        return sorted(found, key=lambda rise: (-rise.surprise, rise.term))

    def _is_habit(self, term: str, post: Post) -> bool:
        written = self._posts_of_site[post.site]
        return written >= HABIT_POSTS and self._uses_on_site[term, post.site] >= HABIT_SHARE * written

    def _expected_sites(self, term: str, language: str) -> float:
        """A feed that is new has few earlier posts, so the language's own frequencies set a floor."""
        recent, earlier = self._recent_posts[language], self._earlier_posts[language]
        frequency = self._kind.frequency(term, language) * JARGON_FACTOR ** (recent / (recent + earlier))
        by_language = 1 - exp(-frequency * self._recent_words[language] / recent)
        by_history = self._earlier_uses[term, language] / (earlier or 1) + UNSEEN_POSTS / (earlier + recent)
        share = min(1.0, max(by_language, by_history))
        return sum(sites * (1 - (1 - share) ** size) for size, sites in self._sites_by_size[language].items())


def _sites(posts: Iterable[Post]) -> int:
    return len({post.site for post in posts})
