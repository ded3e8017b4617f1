"""From all that rises to the short lists that are stored."""

from itertools import islice

from kuhcrawl.model.trends import Trend
from kuhcrawl.search.rising import mentions
from kuhcrawl.search.rising.surprise import Rise
from kuhcrawl.search.text import stems, words

KEPT = 30  # More are stored than shown, since some may be barred.
WITNESSES = 20  # For so many of a trend's sites, one post is stored, to be judged again when it is shown.


def best_words(rises: list[Rise]) -> list[Trend]:
    """A name stands for its parts. The further words of a story go behind the first word of each other story."""
    rises = list(islice((rise for rise in rises if not mentions.is_everyday(rise.term, rise.posts)), 10 * KEPT))
    leading: list[Rise] = []
    further: list[Rise] = []
    for part in rises:
        rise = max((other for other in rises if _stands_for(other, part)), key=lambda whole: len(whole.term))
        same_story = [other for other in (*leading, *further) if _is_same_story(rise, other)]
        if not any(_stems(rise) & _stems(other) for other in same_story):
            (further if same_story else leading).append(rise)
    chosen = [*leading, *further][:KEPT]
    return [_trend(rise, mentions.spelling_of(rise.term, rise.posts[:WITNESSES])) for rise in chosen]


def _stands_for(whole: Rise, part: Rise) -> bool:
    return f" {part.term} " in f" {whole.term} " and 3 * whole.sites > 2 * part.sites


def _is_same_story(rise: Rise, other: Rise) -> bool:
    shared = {post.key for post in rise.posts} & {post.key for post in other.posts}
    return 2 * len(shared) > len(rise.posts)


def _stems(rise: Rise) -> set[str]:
    return {stems.term(word, words.analyser(rise.posts[0].language, "")) for word in rise.term.split()}


def best_links(rises: list[Rise]) -> list[Trend]:
    """The shortest spelling of an address has the fewest tracking parameters."""
    most_linked = sorted(rises, key=lambda rise: -rise.sites)[:KEPT]
    return [_trend(rise, min((post.links[rise.term] for post in rise.posts), key=len)) for rise in most_linked]


def _trend(rise: Rise, text: str) -> Trend:
    one_a_site = list({post.site: post.key for post in rise.posts}.values())
    languages = sorted({words.analyser(post.language, "") for post in rise.posts})
    return Trend(text=text, sites=rise.sites, posts=one_a_site[:WITNESSES], languages=languages)
