"""How work on partners stands in the editors' log, and how it is undone. The console and the commands share this."""

from kuhcrawl.catalogue import review, sources
from kuhcrawl.catalogue.reports import DeliveryReport
from kuhcrawl.catalogue.summaries import Details
from kuhcrawl.model.catalogue import NO_FILE, DeliveryRecord, SourceRecord
from kuhcrawl.model.moderation import Change, Undo
from kuhcrawl.store import Store
from kuhcrawl.store import sources as stored_sources

_TERMS = ("sites", "url", "max_value", "auto_publish")


def agreed(before: SourceRecord, after: Details, *, secrets_or_icon: bool) -> Change:
    """Former secrets and icons are not kept, nor are values that a lower limit has cut. Those cannot be undone."""
    saved = {term: after.get(term) for term in _TERMS if after.get(term) != before.get(term)}
    if not saved and not secrets_or_icon:
        return Change("unchanged", after["name"])
    is_lossy = secrets_or_icon or after["max_value"] < before["max_value"]
    former = {**before, "url": before["url"] or ""}
    arguments = {term: former[term] for term in saved} | {"name": after["name"], "new": False}
    undo = None if is_lossy else Undo(step="source_terms", arguments=arguments)
    return Change("source_changed", after["name"], fields=saved, undo=undo)


def demoted(before: SourceRecord, is_demoted: bool) -> Change:
    if before["demoted"] == is_demoted:
        return Change("unchanged", before["_id"])
    undo = Undo(step="source_demoted", arguments={"name": before["_id"], "demoted": not is_demoted})
    return Change("source_demoted" if is_demoted else "source_raised", before["_id"], undo=undo)


def received(report: DeliveryReport) -> Change:
    source, action, undo = report["source"], f"delivery_{report['state']}", None
    fields = {"displaced": report["displaced"]} if report["displaced"] else {}
    if report["state"] == "published":
        undo = _undo_publications(source, {report["table"]: report["id"]})
    elif report["displaced"]:
        action += "_displacing"
        undo = Undo(step="delivery_discarded", arguments={"name": source, "tables": [report["table"]]})
    elif report["state"] == "unchanged" and any(problem["severity"] == "error" for problem in report["problems"]):
        action = "delivery_unchanged_errors"
    return Change(action, source, report["file"], fields, undo)


def approved(result: review.Approval) -> Change:
    source = result["source"]
    published = [done for done in result["published"] if any(done["counts"].values())]
    if result["held"] and not published:
        return Change("delivery_held", source, ", ".join(held["file"] for held in result["held"]))
    if not published and result["was_approved"]:
        return Change("unchanged", source)
    undo = _undo_publications(source, {done["table"]: done["id"] for done in published}, result["was_approved"])
    files = ", ".join(done["file"] for done in published)
    return Change("delivery_published" if published else "source_approved", source, files, undo=undo)


def rejected(name: str, discarded: list[DeliveryRecord]) -> Change:
    if not discarded:
        return Change("unchanged", name)
    source, tables = discarded[0]["source"], [delivery["table"] for delivery in discarded]
    undo = Undo(step="delivery_discarded", arguments={"name": source, "tables": tables})
    return Change("delivery_rejected", source, ", ".join(delivery["file"] for delivery in discarded), undo=undo)


def recalled(waiting: list[DeliveryRecord]) -> Change:
    return Change("delivery_recalled", waiting[0]["source"], ", ".join(delivery["file"] for delivery in waiting))


def restored(done: review.Publication) -> Change:
    """The entry for a restore, or for the removal of a table."""
    if not any(done["counts"].values()):
        return Change("unchanged", done["source"])
    undo = _undo_publications(done["source"], {done["table"]: done["id"]})
    if done["file"] == NO_FILE:
        return Change("table_removed", done["source"], done["table"], undo=undo)
    return Change("delivery_restored", done["source"], done["file"], undo=undo)


def take_back(store: Store, name: str, published: list[list[str]], was_approved: bool) -> None:
    """Undo publications, each of which is given as its table and its delivery."""
    name = sources.require(store, name)["_id"]
    for table, delivery_id in published:
        review.take_back(store, name, table, delivery_id)
    if not was_approved:
        stored_sources.update(store, name, {"approved": False})


def check_take_back(store: Store, name: str, published: list[list[str]], was_approved: bool) -> None:
    for table, delivery_id in published:
        review.reversible(store, name, table, delivery_id)


def _undo_publications(name: str, published: dict[str, str], was_approved: bool = True) -> Undo:
    arguments = {"name": name, "published": list(published.items()), "was_approved": was_approved}
    return Undo(step="delivery_published", arguments=arguments)
