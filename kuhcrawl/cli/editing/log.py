"""`kuhcrawl log` and `kuhcrawl undo`."""

from collections.abc import Mapping

import click

from kuhcrawl.cli.common import confirm, connect, in_words, json_option, log
from kuhcrawl.model.moderation import Change, LogEntry
from kuhcrawl.moderation.wording import ACTIONS, FIELDS
from kuhcrawl.terminal import show, to_json


@click.command("log", epilog="Example: kuhcrawl log --limit 100")
@click.option("--limit", type=click.IntRange(1, 1_000_000), default=20, show_default=True)
@json_option
def log_command(limit: int, as_json: bool) -> None:
    """Show who changed what, in the console or by a command. A change that can be undone begins with its id."""
    from kuhcrawl.moderation.undo import obstacle
    from kuhcrawl.store import audit

    store = connect()
    entries = audit.recent(store, limit)
    lines = (_line(entry, can_be_undone=not obstacle(store, entry)) for entry in entries)
    show(to_json(entries) if as_json else "\n".join(lines) or "Nothing has been changed yet.")


@click.command("undo", epilog="Example: kuhcrawl undo 6770f1a2c3d4e5f601234567")
@click.argument("entry_id", metavar="ID")
@json_option
def undo_command(entry_id: str, as_json: bool) -> None:
    """Take back a change. `kuhcrawl log` shows its ID."""
    from kuhcrawl.moderation.undo import undo

    store = connect()
    change = log(store, undo(store, entry_id))
    confirm(as_json, f"Undone: {ACTIONS[change.fields['action']]} {change.subject}".strip())


def confirm_change(as_json: bool, change: Change) -> None:
    message = _described(change.action, change.subject, change.detail, change.fields)
    confirm(as_json, message, action=change.action, subject=change.subject, fields=change.fields)


def _line(entry: LogEntry, *, can_be_undone: bool) -> str:
    mark = "(undone)" if entry.get("undone") else entry["_id"] if can_be_undone else ""
    said = _described(entry["action"], entry["subject"], entry["detail"], entry.get("fields", {}))
    return f"{mark:<24}  {entry['at']:%Y-%m-%d %H:%M}  {entry['user'] or 'operator'}  {said}"


def _described(action: str, subject: str, detail: str, fields: Mapping[str, object]) -> str:
    what = ": ".join(filter(None, [ACTIONS.get(action, action), subject]))
    details = "; ".join(filter(None, [detail, *(_field(name, value) for name, value in fields.items())]))
    return f"{what} ({details})" if details else what


def _field(name: str, value: object) -> str:
    return ACTIONS[str(value)] if name == "action" else f"{FIELDS.get(name, name)}: {in_words(value)}"
