from kuhcrawl.ingest.link_texts import telling
from kuhcrawl.moderation import sites
from kuhcrawl.store import links as stored_links


def page(title, text, *links):
    anchors = "".join(f'<li><a href="{url}">{label}</a></li>' for url, label in links)
    return f"<html lang=en><title>{title}</title><nav><ul>{anchors}</ul></nav><main><p>{text}</p></main></html>"


def test_only_telling_link_texts_are_kept():
    assert telling("next | Opening hours | » | click here | https://a.example/") == "Opening hours"


def test_a_page_is_found_by_what_others_call_it_and_one_site_cannot_bomb_it(engine, store, web, crawl):
    popular = ("/b", "Timetable")
    shelves = {
        f"/{n}": page(f"Shelf {n}", f"Shelf {n} holds {n}0 books.", popular, ("/a" if n < 9 else "/essay", f"name{n}"))
        for n in range(16)
    }
    further = [(path, "more") for path in shelves]
    library = web.site("library.example", shelves | {
        "/": page("Welcome", "Books for everyone.", ("/a", "Opening hours"), popular, *further),
        "/a": page("When", "From nine to five, with a comet on the door.", popular),
        "/b": page("Where", "From ten to six, with a comet on the roof.", popular),
        "/essay": page("Essay", "Why that plan was a miserable failure in the end."),
    })  # fmt: skip
    bombs = [(f"/{n}", "more") for n in range(5)]
    bomber = web.site("bomber.example", {
        path: page(f"Rant {path}", f"Nothing at {path}.", (library.url("/a"), "miserable failure"), *bombs)
        for path in ("/", *(path for path, _ in bombs))
    }, "127.0.0.2")  # fmt: skip
    crawl("drill", seed=f"{library.url()} {bomber.url()}")

    def found(typed):
        return [hit["url"] for hit in engine.search(typed)["hits"]]

    assert found("opening hours") == [library.url("/a")]
    assert found("comet") == [library.url("/b"), library.url("/a")]
    assert found("miserable failure") == [library.url("/essay"), library.url("/a")]
    assert found("library")[0] == found("www.library.example")[0] == library.url()
    link = store.db.links.find_one({"url": library.url("/a")})
    assert (link["texts"][0], len(link["foreign_texts"])) == ("Opening hours", 1)
    assert len(link["texts"]) == stored_links.MAX_OWN_TEXTS
    assert store.db.pages.count_documents({"links": library.url("/a")}) == 16

    sites.block(store, "bomber.example")
    assert found("miserable failure") == [library.url("/essay")]
