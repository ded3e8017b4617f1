"""What editors set for a child in distress: the helpline, and the phrases that bring the notice."""

from collections.abc import Mapping

from kuhcrawl.errors import EditorError
from kuhcrawl.model.moderation import Change, Undo
from kuhcrawl.search import distress
from kuhcrawl.search.distress import phrases
from kuhcrawl.store import Store, word_lists

MAX_HELPLINE, MAX_PHRASES = 300, 30_000


def is_missing(store: Store) -> bool:
    return store.config.child_safe and not distress.any_helpline(distress.settings(store))


def set_helplines(store: Store, by_language: Mapping[str, str]) -> Change:
    """An empty text removes the helpline of its language."""
    texts = {language: " ".join(text.split()) or None for language, text in by_language.items()}
    if any(len(text or "") > MAX_HELPLINE for text in texts.values()):
        raise EditorError("One of the texts is longer than %(most)s characters. Shorten it.", most=MAX_HELPLINE)
    said = list(dict.fromkeys(filter(None, texts.values())))
    return _save(store, "helpline_saved" if said else "helpline_removed", "helpline", texts, {"notice": said})


def set_phrases(store: Store, language: str, text: str) -> Change:
    """An empty text brings the shipped phrases back."""
    if len(text) > MAX_PHRASES:
        raise EditorError("One of the texts is longer than %(most)s characters. Shorten it.", most=MAX_PHRASES)
    phrases.read(text, language)
    own = None if text.split() in ([], distress.shipped_phrases(language).split()) else text.strip()
    return _save(
        store, "distress_saved" if own else "distress_reset", "phrases", {language: own}, {"language": language}
    )


def put(store: Store, name: str, texts: Mapping[str, str | None]) -> None:
    for language, text in texts.items():
        word_lists.set_distress(store, language, name, text)


def _save(store: Store, action: str, name: str, texts: Mapping[str, str | None], said: Mapping[str, object]) -> Change:
    stored = word_lists.distress(store)
    before = {language: stored.get(language, {}).get(name) for language in texts}
    if before == texts:
        return Change("unchanged")
    put(store, name, texts)
    fields = {field: value for field, value in said.items() if value}
    return Change(action, fields=fields, undo=Undo(step=name, arguments={"name": name, "texts": before}))
