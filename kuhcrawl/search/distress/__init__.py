"""Recognises the search of a child who is bullied, hurt or abused, or wants to die, and says where help is."""

from functools import cache
from importlib.resources import files

from kuhcrawl.model.moderation import Distress
from kuhcrawl.search.distress import phrases
from kuhcrawl.store import Store, word_lists

NOTICES = {
    "en": "If you feel very sad, or someone is hurting or bullying you or a friend: it is not your fault, and you are "
    "not alone. Please talk to an adult you trust today, such as a teacher or someone in your family.",
    "de": "Wenn du sehr traurig bist, oder wenn jemand dir oder einem anderen Kind wehtut oder euch mobbt: Das ist "
    "nicht deine Schuld, und du bist nicht allein. Sprich bitte noch heute mit einem Erwachsenen, dem du vertraust, "
    "zum Beispiel in deiner Familie oder in der Schule.",
}
_HELPLINES = {"en": "You can also get help here: {}", "de": "Hilfe bekommst du auch hier: {}"}
LANGUAGES = phrases.LANGUAGES


def notice(store: Store, typed: str) -> str | None:
    """In the language of the phrase that the search has. Only a children's engine gives one."""
    if not store.config.child_safe:
        return None
    in_force = settings(store)
    for language in sorted(LANGUAGES, key=lambda language: language != store.config.interface_language):
        if phrases.read(in_force[language]["phrases"], language).are_in(typed):
            helpline = in_force[language]["helpline"] or any_helpline(in_force)
            return NOTICES[language] + (f" {_HELPLINES[language].format(helpline)}" if helpline else "")
    return None


def settings(store: Store) -> dict[str, Distress]:
    """For each language, what the editors have set. The shipped phrases hold until they write their own."""
    stored = word_lists.distress(store)
    return {
        language: Distress(phrases=shipped_phrases(language), helpline="") | stored.get(language, {})
        for language in LANGUAGES
    }


def any_helpline(in_force: dict[str, Distress]) -> str:
    """A number in another language is better than none."""
    return next((each["helpline"] for each in in_force.values() if each["helpline"]), "")


@cache
def shipped_phrases(language: str) -> str:
    return files(__package__).joinpath(f"{language}.txt").read_text("utf-8").strip()
