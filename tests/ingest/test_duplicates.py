from concurrent.futures import ThreadPoolExecutor

import pytest

from kuhcrawl.ingest import pages
from kuhcrawl.store import migrations
from kuhcrawl.store import pages as stored_pages
from kuhcrawl.store.migrations import m014_marks
from tests.extract.page.making import html, prose, save, stored

A, B, C = "http://a.example/story", "http://b.example/copy", "http://c.example/copy"
STORY = prose("story")
EDITED = [
    "Updated 03.04.2021, session 8f3a9c",
    STORY[0].replace(" ", " very ", 1),
    *STORY[1:],
    "Thanks for reading this.",
]
MENU = (
    '<ul class="menu"><li><a href="/">Home</a><li><a href="/x">Other things</a></ul><div>{}</div><footer>Legal</footer>'
)


def canonical(url):
    return html(STORY, head=f'<link rel="canonical" href="{url}">')


def groups(store):
    return {page["url"]: page["duplicate_of"] or page["state"] for page in store.db.pages.find()}


@pytest.mark.parametrize("together", [True, False])
def test_exact_and_near_copies_point_to_the_first_seen(store, together):
    web = {C: html(STORY), A: html(STORY, around=MENU), B: html(EDITED, around=MENU), A + "2": html(prose("other"))}
    for _ in range(2):
        for batch in [web] if together else [{url: markup} for url, markup in web.items()]:
            save(store, batch)
        assert groups(store) == {C: "live", A: C, B: C, A + "2": "live"}
    assert stored(store, A)["content_hash"] == stored(store, C)["content_hash"] != stored(store, B)["content_hash"]


@pytest.mark.parametrize(
    "make",
    [
        lambda n: html([], title=""),
        lambda n: f"<title>Picture</title><img src='{n}.png'>",
        lambda n: html([f"This is page number {n}."], title="Test"),
        lambda n: html(["Next picture"], title=f"Picture {n}"),
        lambda n: html(prose("filler"), title=f"Size {n}"),
        lambda n: html([*prose("terms", 12), *prose(n, 1), *prose("more terms", 12)], title="Our shop"),
        lambda n: html(prose(n, 1), around="<div>" + "<p>".join(prose("side", 20)) + "</div><div>{}</div>"),
        lambda n: html([prose(n)[0][:60]], around="<div>{}</div>" + "<div>" + "<p>".join(prose("x", 20))),
    ],
)
def test_different_pages_are_not_merged(store, make):
    assert save(store, {f"{A}/{n}": make(n) for n in range(5)}) == ["live"] * 5


def test_workers_that_store_one_text_at_once_agree_on_one_original(store):
    def work(worker):
        for story in range(10):
            save(store, {f"http://w{worker}.example/{story}/{worker}": html([*prose(story), f"Seen by {worker}"])})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    live = {url for url, place in groups(store).items() if place == "live"}
    assert len(live) == 10
    assert set(groups(store).values()) == live | {"live"}
    assert claimed(store) == listed(store)


def claimed(store):
    return {(claim["_id"], claim["page"]) for claim in store.db.marks.find()}


def listed(store):
    return stored_pages.claims_of({page["_id"]: page.get("marks") for page in store.db.pages.find()})


@pytest.mark.parametrize("text", [STORY, EDITED])
def test_the_worker_that_claims_second_steps_back_with_its_duplicates(store, monkeypatch, text):
    claim = stored_pages.claim_marks

    def overtaken(*arguments):
        monkeypatch.setattr(stored_pages, "claim_marks", claim)
        save(store, {A: html(STORY)})
        return claim(*arguments)

    monkeypatch.setattr(stored_pages, "claim_marks", overtaken)
    assert save(store, {B: html(text), C: html(text), B + "2": html(prose("other"))}) == [*["duplicate"] * 2, "live"]
    assert groups(store) == {A: "live", B: A, C: A, B + "2": "live"}
    assert claimed(store) == listed(store)


@pytest.mark.parametrize("answer", [html(STORY), 304], ids=["read again", "unchanged"])
def test_a_page_whose_worker_died_before_claiming_is_placed_when_its_visit_is_repeated(store, run_on, answer):
    run = run_on(0).fetch({A: html(STORY)})
    store.db.marks.delete_many({})
    run.fetch({B: html(STORY)})
    visit = run.visit(A, answer)
    run.write(visit)
    assert groups(store) == {A: B, B: "live"}


def test_claims_follow_edits_and_removals_and_a_leftover_one_is_taken_over(store):
    save(store, {A: html(STORY), B: html(prose("other"))})
    leftovers = list(store.db.marks.find({"page": "a.example/story"}))
    save(store, {A: html(prose("new"))})
    pages.remove(store, ["b.example/copy"], "http_410")
    assert claimed(store) == listed(store)
    store.db.marks.insert_many(leftovers)
    assert save(store, {C: html(STORY)}) == ["live"]
    assert claimed(store) == listed(store)


def test_an_interrupted_migration_moves_all_marks_before_it_drops_their_index(store, monkeypatch):
    save(store, {f"{A}/{number}": html(prose(number)) for number in range(5)})
    store.db.marks.delete_many({})
    store.db.pages.create_index("marks", unique=True, sparse=True)
    store.db.meta.update_one({"_id": "schema"}, {"$set": {"version": 13}})
    insert_missing, batches = m014_marks.insert_missing, []

    def interrupted(collection, claims):
        batches.append(claims)
        if len(batches) == 2:
            insert_missing(collection, claims[:5])
            raise KeyboardInterrupt
        insert_missing(collection, claims)

    monkeypatch.setattr(m014_marks, "BATCH", 2)
    monkeypatch.setattr(m014_marks, "insert_missing", interrupted)
    with pytest.raises(KeyboardInterrupt):
        migrations.migrate(store.db)
    assert "marks_1" in store.db.pages.index_information()
    migrations.migrate(store.db)
    assert len(batches) == 4  # Only the second of the three was repeated.
    assert "marks_1" not in store.db.pages.index_information()
    assert claimed(store) == listed(store)
    assert save(store, {B: html(prose(3))}) == ["duplicate"]


def test_a_canonical_link_chooses_the_original(store):
    save(store, {A + "?print=1": canonical(A), B: html(STORY)})
    assert save(store, {A: html(STORY)}) == ["live"]
    assert groups(store) == {A: "live", A + "?print=1": A, B: A}
    save(store, {B: html(STORY), A + "?print=1": canonical(A), A: html(STORY)})
    assert groups(store) == {A: "live", A + "?print=1": A, B: A}


def test_a_foreign_canonical_link_cannot_take_a_result(store):
    save(store, {A: html(STORY)})
    save(store, {B: canonical(C), C: canonical(C), C + "2": html(prose("ads"), head=f"<link rel=canonical href={A}>")})
    save(store, {A: html(STORY)})
    assert groups(store) == {A: "live", B: A, C: A, C + "2": "live"}


def test_an_old_page_cannot_take_a_text_by_its_age(store):
    save(store, {B: html(prose("earlier")), A: html(STORY)})
    save(store, {B: html(STORY)})
    save(store, {A: html(STORY)})
    assert groups(store) == {A: "live", B: A}


@pytest.mark.parametrize(
    ("leave", "state"),
    [
        (lambda store: pages.remove(store, ["a.example/story"], "404"), "gone"),
        (lambda store: save(store, {A: html(STORY, head="<meta name=robots content=noindex>")}), "noindex"),
        (lambda store: save(store, {A: html(prose("rewritten"))}), "live"),
    ],
)
def test_the_oldest_duplicate_takes_over(store, leave, state):
    save(store, {A: html(STORY), C: html(EDITED), B: html(STORY)})
    store.db.pages.update_many({}, {"$unset": {"dirty": ""}})
    leave(store)
    assert groups(store) == {A: state, C: "live", B: C}
    assert {page["url"] for page in store.db.pages.find({"dirty": {"$exists": True}})} >= {A, C}


def test_an_edited_original_keeps_its_place(store):
    save(store, {A: html(STORY), B: html(STORY)})
    save(store, {B: html(STORY), A: html(EDITED)})
    assert groups(store) == {A: "live", B: A}


def test_an_article_is_no_duplicate_of_its_teaser(store):
    whole, title = prose("whole", 9), "The long way of the storks"
    assert save(store, {A: html(whole[:3], title=title)}) + save(store, {B: html(whole, title=title)}) == ["live"] * 2
