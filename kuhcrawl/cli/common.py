"""What commands share."""

from typing import TYPE_CHECKING

import click

from kuhcrawl import config
from kuhcrawl.terminal import say, show, to_json

if TYPE_CHECKING:
    from kuhcrawl.model.moderation import Change
    from kuhcrawl.store import Store

_NOT_SEARCHABLE = "kuhcrawl.not_searchable"  # Set in the command's context once the index has failed it.
_CAVEATS = "kuhcrawl.caveats"  # Those of the changes that have not been confirmed yet.

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def confirm(as_json: bool, message: str, **fields: object) -> None:
    """The result of a command that only changes something."""
    if click.get_current_context().meta.get(_NOT_SEARCHABLE):
        message, fields = f"{message} [saved, and not yet searchable]", fields | {"searchable": False}
    if caveats := click.get_current_context().meta.pop(_CAVEATS, None):
        message, fields = "\n".join([message, *caveats]), fields | {"caveats": caveats}
    show(to_json({"message": message, **fields}) if as_json else message)


def log(store: "Store", change: "Change") -> "Change":
    """Enter a command's change in the log, from where it can be undone, and make it searchable."""
    from kuhcrawl.moderation import journal

    notes = click.get_current_context().meta
    _, caveats, obstacle = journal.enter(store, "", change, wait=not notes.get(_NOT_SEARCHABLE))
    notes.setdefault(_CAVEATS, []).extend(caveat.sentence() for caveat in caveats)
    click.get_current_context().call_on_close(say_caveats)
    if obstacle:
        notes[_NOT_SEARCHABLE] = True
        say(f"Warning: the change is saved, and not yet searchable. It will be once indexing goes on. {obstacle}")
    return change


def say_caveats() -> None:
    """For a command that reports in its own way. It is also called when the command ends."""
    for sentence in click.get_current_context().meta.pop(_CAVEATS, ()):
        say(sentence)


def own_fields(pairs: tuple[str, ...]) -> dict[str, str]:
    """The values of the option `--field`, by their names."""
    if not all("=" in pair for pair in pairs):
        raise click.UsageError("Write --field like level=easy.")
    return dict(pair.split("=", 1) for pair in pairs)


def in_words(value: object) -> str:
    """A stored value as people write it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
    return "none" if text in (None, "") else str(text)


def connect(settings: config.Config | None = None) -> "Store":
    """The store, for the rest of this command. Should MongoDB go away, the command ends with one line."""
    from kuhcrawl.store import open_store, reaching_mongo

    settings = settings or config.load()
    for warning in config.unknown_keys(settings):
        say(f"Warning: {warning}")
    store, context = open_store(settings), click.get_current_context()
    context.call_on_close(store.close)
    context.with_resource(reaching_mongo())
    return store
