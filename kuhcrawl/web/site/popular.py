"""In a crowd, such as a class, many ask the same. They share an answer for as long as nothing has changed."""

import threading
from collections.abc import Hashable

from cachetools import TTLCache

from kuhcrawl.model.search import Answer
from kuhcrawl.search import query as searching
from kuhcrawl.search.index import fresh
from kuhcrawl.search.request import Query
from kuhcrawl.store import Store, audit, index

# What changes neither the index nor the log, such as a new picture or a site's further links, shows after so long.
KEEP_SECONDS = 10

_asked: TTLCache[Hashable, bool] = TTLCache(5000, KEEP_SECONDS)
_answers: TTLCache[Hashable, Answer] = TTLCache(500, KEEP_SECONDS)
_lock = threading.Lock()


def search(store: Store, query: Query) -> Answer:
    """The answer may be shared, so change nothing in it."""
    question = store, repr(query)
    with _lock:
        is_repeated = _asked.get(question)
        _asked[question] = True
    if not is_repeated:  # Most queries come once, and are spared the look at the state.
        return searching.search(store, query)
    # The state is read before the search, so an answer is never older than the state under which it is kept.
    key = question, index.generation(store), audit.size(store), fresh.load(store).overruled
    with _lock:
        answer = _answers.get(key)
    if answer is None:
        answer = searching.search(store, query)
        if not answer["by_words_alone"]:  # The next search may get its turn at the model.
            with _lock:
                _answers[key] = answer
    return answer
