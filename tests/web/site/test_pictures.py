from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from kuhcrawl.errors import Refused
from kuhcrawl.extract.picture import MAX_BYTES, shrink
from kuhcrawl.moderation import sites
from kuhcrawl.search.index.indexer import catch_up
from tests.feeds.samples import item, rss
from tests.loopback import Reply, html, redirect

COLOURS = {"red": (255, 0, 0), "green": (0, 128, 0), "blue": (0, 0, 255), "black": (0, 0, 0), "white": (255, 255, 255)}


def encoded(colour, size=(600, 400), kind="PNG", mode="RGB"):
    file = BytesIO()
    Image.new(mode, size, colour).save(file, kind)
    return file.getvalue()


def image(colour, size=(600, 400), **headers):
    return Reply(encoded(colour, size), headers={"Content-Type": "image/png", **headers})


def article(name, shared=None, own=None, head=""):
    tag = f'<meta property="og:image" content="{shared}">' if shared else ""
    inline = f'<img src="{own}" width="600" height="400" alt="A photo">' if own else ""
    return html(name, f"{inline} This page tells the whole story of the {name}, and of nothing else.", head=tag + head)


def shown(site):
    """The colour of each result's picture, by its title."""
    found = {}
    for hit in site.get("/api/search?q=story&size=50").json()["hits"]:
        if hit["picture"]:
            picture = Image.open(BytesIO(site.get(hit["picture"]).content)).convert("RGB")
            assert picture.size == (240, 160)
            pixel = picture.getpixel((9, 9))
            found[hit["title"]] = min(
                COLOURS, key=lambda c: sum(abs(a - b) for a, b in zip(COLOURS[c], pixel, strict=True))
            )
    return found


def test_results_get_their_own_picture_politely_and_never_the_logo(web, store, crawl, open_site):
    cdn = web.site("cdn.example", {"/robots.txt": "User-agent: *\nDisallow: /private", "*": image("blue")})
    pages = {
        "/okapi": article("okapi", "/okapi.png"),
        "/moved": article("tapir", "/old.png"),
        "/broken": article("sloth", "/missing.png", "/sloth.png"),
        **{f"/plain{n}": article(f"gnu{n}", f"/house.png?page={n}") for n in range(2)},
        "/both": article("lemur", "/house.png", "/lemur.png"),
        "/shy": article("shrew", "/never.png", head='<meta name="robots" content="noimageindex">'),
        "/coy": article("vole", "/never.png", head='<meta name="robots" content="max-image-preview:none">'),
        "/closed": article("mole", cdn.url("/private.png")),
        "/marked": article("hare", "/marked.png"),
        "/heavy": article("hippo", "/heavy.png"),
    }
    zoo = web.site("zoo.example", pages | {"/": html("Zoo", links=pages), "/okapi.png": image("red")})
    zoo.update({f"/house.png{query}": image("black") for query in ("", "?page=0", "?page=1")})
    zoo.update({"/old.png": redirect(cdn.url("/new.png")), "/sloth.png": image("green"), "/lemur.png": image("white")})
    zoo.update(
        {"/marked.png": image("red", **{"X-Robots-Tag": "noindex"}), "/heavy.png": encoded("red") + bytes(MAX_BYTES)}
    )
    settings = {"KUHCRAWL_PICTURES": "1", "KUHCRAWL_DELAY": "0.02"}
    crawl("drill", seed=zoo.url(), threshold=len(pages) + 1, limit=len(pages) + 1, env=settings)

    site = open_site(pictures=True)
    expected = {"okapi": "red", "tapir": "blue", "sloth": "green", "lemur": "white"}
    assert shown(site) == expected
    assert store.db.pages.count_documents({}) == len(pages) + 1
    assert "/never.png" not in zoo.fetched
    assert len(set(zoo.fetched)) == len(zoo.fetched)
    assert cdn.fetched == ["/new.png"]
    assert min(web.gaps()) >= 0.015

    media = f'<enclosure url="{cdn.url("/feed.png")}" type="image/png"/>'
    zoo["/feed"] = rss(
        item(zoo.url("/news"), "quoll", "A story.", more=media), item(zoo.url("/shy"), "shrew", more=media)
    )
    crawl("feeds", seed=zoo.url("/feed"), env=settings)
    assert shown(site) == expected | {"quoll": "blue"}
    assert shown(open_site()) == {}

    address = site.get("/search?q=okapi").page.css_first(".hit .picture").attrs["src"]
    first = site.get(address)
    assert first.headers["Content-Type"] == "image/webp"
    assert site.get(address, headers={"If-None-Match": first.headers["ETag"]}).status_code == 304
    sites.block(store, "zoo.example")
    catch_up(store)
    assert site.get(address).status_code == 404


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (lambda: encoded(0, (6000, 5000), mode="1"), "too_many_pixels"),
        (lambda: encoded("red", (1, 1), "GIF"), "decoration"),
        (lambda: encoded("red", (728, 90)), "decoration"),
        (lambda: b'<svg xmlns="http://www.w3.org/2000/svg"/>', "not_a_picture"),
        (lambda: encoded("red", kind="TIFF"), "not_a_picture"),
    ],
)
def test_what_is_no_picture_is_refused(body, reason):
    with pytest.raises(Refused) as refusal:
        shrink(body())
    assert refusal.value.reason == reason


@given(st.sampled_from(["JPEG", "PNG", "GIF", "WEBP"]), st.integers(0, 400), st.binary(max_size=4))
def test_a_damaged_image_is_shrunk_or_refused(kind, position, damage):
    body = encoded("red", (80, 60), kind)
    try:
        small = shrink(body[:position] + damage + body[position + 4 :])
    except Refused:
        return
    assert Image.open(BytesIO(small)).format == "WEBP"
