"""A POST that meets a redirect."""

import pytest

from kuhcrawl.frontier import single
from tests.loopback import redirect


@pytest.mark.parametrize(("status", "repeated"), [(301, False), (302, False), (303, False), (307, True), (308, True)])
def test_only_307_and_308_repeat_a_post(store, web, status, repeated):
    site = web.site("hub.example", {"/": redirect("/next", status), "/next": redirect("/last", 307), "/last": "Done"})

    assert single.fetch(store, site.url(), form={"secret": "word"}).body == b"Done"

    sent = [(hit.method, hit.body, "Content-Type" in hit.headers) for hit in site.hits if hit.path != "/robots.txt"]
    post, get = ("POST", b"secret=word", True), ("GET", b"", False)
    assert sent == [post, *[post if repeated else get] * 2]
