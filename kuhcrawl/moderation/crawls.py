"""What editors may do to the crawler: pause it and resume it."""

from kuhcrawl.frontier import control
from kuhcrawl.model.moderation import Change, Undo
from kuhcrawl.store import Store


def pause(store: Store, spider: str | None) -> Change:
    before = control.get_pause(store)
    control.pause(store, spider)
    return _switched(store, "paused", spider, before)


def resume(store: Store, spider: str | None) -> Change:
    before = control.get_pause(store)
    control.resume(store, spider)
    return _switched(store, "resumed", spider, before)


def restore_pause(store: Store, paused: list[str], resumed: list[str]) -> None:
    """Undo a change that paused and resumed these spiders."""
    still_paused = control.get_pause(store) - set(paused)
    control.set_pause(store, still_paused | set(resumed))


def _switched(store: Store, action: str, spider: str | None, former: set[str]) -> Change:
    current = control.get_pause(store)
    if former == current:
        return Change("unchanged", spider or "")
    arguments = {"paused": sorted(current - former), "resumed": sorted(former - current)}
    return Change(action, spider or "", undo=Undo(step="pause", arguments=arguments))
