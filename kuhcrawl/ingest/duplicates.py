"""Groups of pages with one text.

The best of a group (`policy.originals`) is its original. It is `live` and lists its `marks`: its content hash and
those MinHash bands that no other page holds. A duplicate has the key of its `original`, that page's URL in
`duplicate_of`, and no marks. `joined` orders the members of a group by when they were first seen with its text.

An original is stored first, and then claims its marks in the collection `marks`, where each has one claimant. Of two
workers that store one text at the same moment, one loses the claim, looks again and finds the other's page. A claim
counts only while its page lists the mark, so one that a crash has left behind is simply taken over.
"""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.model.pages import PageRecord
from kuhcrawl.policy import duplicate
from kuhcrawl.policy.originals import best_first
from kuhcrawl.store import Store, pages

MEMBER = ("url", "site", "state", "canonical", "language", "content_hash", "original", "duplicate_of", "joined")
_COMPARED = 3  # A page's text is compared with that of so many candidates.
_ATTEMPTS = 50


@dataclass(frozen=True)
class Placement:
    """What `place` has found, for `write`."""

    claimants: dict[int, str]  # Who had claimed each of the placed pages' marks.
    released: set[pages.Claim]
    challenged: set[str]  # The originals that should step back.


def place(
    store: Store, unplaced: list[PageRecord], released: Mapping[str, list[int] | None], returning: Collection[str] = ()
) -> Placement:
    """Make each page, in memory, an original or a duplicate. The `released` pages give up the marks that they list.

    The `returning` pages were in their groups before, and keep their `joined`.
    """
    own_marks = {page["_id"]: _marks(page) for page in unplaced}
    claimants = pages.claimants(store, (mark for own in own_marks.values() for mark in own))
    standing = {mark: key for mark, key in claimants.items() if key not in released}
    exact = [own[0] for own in own_marks.values() if own]
    holders = _holders(store, exact, standing, MEMBER)
    near = [mark for own in own_marks.values() if own and own[0] not in holders for mark in own[1:]]
    holders |= _holders(store, near, standing, (*MEMBER, "title", "text"))

    pairs = []
    for page in unplaced:
        own = own_marks[page["_id"]]
        if original := _find_original(page, own, holders):
            if page.get("original") != original["_id"] and page["_id"] not in returning:
                page["joined"] = max(time.time_ns(), (original.get("joined") or 0) + 1)
            page |= PageRecord(state="duplicate", original=original["_id"], duplicate_of=original["url"], marks=None)
            pairs.append((original, page))
        else:
            free = [mark for mark in own if mark not in holders]
            page |= PageRecord(state="live", original=None, duplicate_of=None, marks=free or None)
            page["joined"] = page.get("joined") or time.time_ns()
            holders |= dict.fromkeys(free, page)
    challenged = {original["_id"] for original, copy in pairs if best_first((original, copy))[0] is copy}
    return Placement(claimants, pages.claims_of(released), challenged)


def write(store: Store, writes: Sequence[pages.Write], placement: Placement) -> set[str]:
    """Store placed pages and claim their marks. Returns the keys whose groups need an election."""
    losers = _write_and_claim(store, writes, placement)
    return placement.challenged | _place_again(store, losers)


def confirm(store: Store, known: Iterable[PageRecord]) -> set[str]:
    """Claim for those of these stored pages whose worker failed before it had. Returns the same as `write`."""
    exact = {page["_id"]: listed[0] for page in known if (listed := page.get("marks"))}
    claimants = pages.claimants(store, exact.values())
    unclaimed = {key for key, mark in exact.items() if claimants.get(mark) != key}
    return _place_again(store, unclaimed)


def regroup(store: Store, keys: Iterable[str]) -> int:
    """Elect anew in the groups of these originals, which may have changed or gone. Counts the groups."""
    waiting = set(keys)
    done: set[str] = set()
    groups = 0
    while waiting:
        done |= waiting
        originals = pages.with_duplicates(store, waiting)
        groups += len(originals)
        waiting = {challenged for key in originals for challenged in _regroup(store, key)} - done
    return groups


def _regroup(store: Store, key: str) -> set[str]:
    members = best_first(list(pages.group(store, key, (*MEMBER, "marks"))))
    if not members:
        return set()
    released = {member["_id"]: member.pop("marks", None) for member in members}
    # Members with the very same text stay together, so only one of them, the head, needs a look.
    by_text: dict[str | None, list[PageRecord]] = {}
    for member in members:
        by_text.setdefault(member["content_hash"], []).append(member)
    heads = [same[0] for same in by_text.values()]
    texts = pages.find(store, [head["_id"] for head in heads], ["title", "text"])
    placed = [head | texts[head["_id"]] for head in heads]
    placement = place(store, placed, released)
    moves = [move for head in placed for move in _moves(head, by_text[head["content_hash"]])]
    return write(store, moves, placement)


def _write_and_claim(store: Store, writes: Sequence[pages.Write], placement: Placement) -> set[str]:
    """Returns the originals that have not got all their marks, since another worker was faster."""
    pages.write(store, writes)
    wanted = pages.claims_of({write.match["_id"]: write.fields.get("marks") for write in writes})
    taken_over = {(mark, placement.claimants[mark]) for mark, _ in wanted if mark in placement.claimants}
    pages.release_marks(store, (placement.released | taken_over) - wanted)
    return pages.claim_marks(store, wanted - taken_over)


def _place_again(store: Store, losers: Collection[str]) -> set[str]:
    """Place stored originals until each holds its marks or is a duplicate. Returns the keys that need an election."""
    to_regroup: set[str] = set()
    for _ in range(_ATTEMPTS):
        found = pages.find(store, losers, (*MEMBER, "title", "text", "marks")).values()
        originals = sorted((page for page in found if page["state"] == "live"), key=_joined)
        if not originals:
            return to_regroup
        released = {page["_id"]: page.pop("marks", None) for page in originals}
        placement = place(store, originals, released)
        to_regroup |= placement.challenged | {page["_id"] for page in originals if page["state"] == "duplicate"}
        losers = _write_and_claim(store, [_new_place(page) for page in originals], placement)
    raise KuhcrawlError(f"Other workers stored the same text at the same moment, {_ATTEMPTS} times in a row.")


def _new_place(page: PageRecord) -> pages.Write:
    """The write for a page that is stored as an original, and was placed again."""
    unchanged = PageRecord(_id=page["_id"], state="live", content_hash=page["content_hash"])
    fields = PageRecord(state=page["state"], original=page["original"], duplicate_of=page["duplicate_of"])
    fields |= PageRecord(marks=page["marks"], joined=page["joined"])
    return pages.Write(unchanged, fields, reindex=page["state"] != "live")


def _joined(page: PageRecord) -> int:
    return page.get("joined") or 0


def _moves(head: PageRecord, members: list[PageRecord]) -> Iterator[pages.Write]:
    """The writes that give `members` the place that their `head` was given."""
    original = head["original"] or head["_id"]
    url = head["duplicate_of"] or head["url"]
    for member in members:
        if member["_id"] == original:
            fields = PageRecord(
                state=head["state"], original=head["original"], duplicate_of=head["duplicate_of"], marks=head["marks"]
            )
        elif (member.get("original"), member.get("duplicate_of")) != (original, url):
            fields = PageRecord(state="duplicate", original=original, duplicate_of=url)
        else:
            continue
        unchanged = PageRecord(_id=member["_id"], state=member["state"], content_hash=member["content_hash"])
        yield pages.Write(unchanged, fields, reindex=member is members[0] or fields["state"] != member["state"])


def _marks(page: PageRecord) -> list[int]:
    """A page that was just read brings its marks along. For one from the store they are taken again."""
    return page.get("marks") or duplicate.marks(page["title"], page["text"], page["content_hash"])


def _holders(
    store: Store, wanted: list[int], claimants: dict[int, str], fields: Sequence[str]
) -> dict[int, PageRecord]:
    """The pages that have claimed these marks, by each mark that they list."""
    found = pages.find(store, (claimants[mark] for mark in wanted if mark in claimants), [*fields, "marks"])
    return {mark: page for key, page in found.items() for mark in page.get("marks") or () if claimants.get(mark) == key}


def _find_original(page: PageRecord, own: list[int], holders: dict[int, PageRecord]) -> PageRecord | None:
    if own and own[0] in holders:
        return holders[own[0]]
    sharing = [holders[mark] for mark in own if mark in holders and "text" in holders[mark]]
    candidates = {holder["_id"]: holder for holder in sharing}
    for key, _ in Counter(holder["_id"] for holder in sharing).most_common(_COMPARED):
        if duplicate.is_near(page, candidates[key]):
            return candidates[key]
    return None
