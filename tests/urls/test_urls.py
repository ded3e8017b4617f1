import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuhcrawl import urls
from kuhcrawl.errors import BadInput
from kuhcrawl.net.addresses import HostsFile, is_private
from kuhcrawl.urls import rules

word = st.text("abcXYZ019-_.~%äß +/", max_size=8)
pairs = st.lists(st.tuples(st.text("abc", min_size=1, max_size=2), word), max_size=4, unique_by=lambda pair: pair[0])


def key(text):
    return urls.key(urls.resolve(text))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("http://example.org", "https://WWW.example.org.:443/index.html#top"),
        ("http://example.org/a/?b=2&a=1", "http://example.org/a/Default.aspx?a=1&utm_source=x&b=2&fbclid=y"),
        ("http://example.org/löwe", "http://example.org/l%c3%b6we?PHPSESSID=1"),
        ("http://example.org/a", "http://user:secret@example.org/x/../%61;jsessionid=F00"),
        ("http://bücher.example/", "http://xn--bcher-kva.example/?sid=0123456789abcdef0123456789abcdef"),
    ],
)
def test_spellings_share_a_key(one, other):
    assert key(one) == key(other)


@pytest.mark.parametrize(
    "other", ["/tags.aspx", "/Tags.aspx/", "/Tags.aspx?s=ants", "/Tags.aspx?sid=7", ":81/Tags.aspx"]
)
def test_other_pages_have_other_keys(other):
    assert key("http://example.org/Tags.aspx") != key("http://example.org" + other)


@pytest.mark.parametrize(
    "query",
    ["pk_id=1", "at_date=2024-01-01", "ns_id=4", "wt_page=2", "utm_zone=32", "session_id=12",
     "sessionid=2024-opening-talk", "s=donaudampfschifffahrtsgesellschaft"],
)  # fmt: skip
def test_a_parameter_that_only_resembles_tracking_counts(query):
    assert key(f"http://example.org/?{query}") == f"example.org/?{query}"


@pytest.mark.parametrize(
    "query",
    ["pk_campaign=a&pk_kwd=b", "at_medium=RSS&at_campaign=K", "wt_mc=rss", "ns_mchannel=a", "msclkid=1",
     "session_id=9f86d081884c7d65", "sessionId=123e4567-e89b-12d3-a456-426614174000"],
)  # fmt: skip
def test_known_tracking_parameters_and_session_ids_do_not_count(query):
    assert key(f"http://example.org/?{query}") == "example.org/"


@given(word, pairs, st.randoms())
def test_a_key_is_stable_and_ignores_noise(path, query, chance):
    def url(prefix, parameters):
        return f"{prefix}example.org/{path}?" + "&".join(f"{name}={value}" for name, value in parameters) + "#x"

    plain = key(url("http://", query))
    assert key(url("https://www.", chance.sample([*query, ("utm_medium", "x")], len(query) + 1))) == plain
    assert key(f"http://{plain}") == plain


@given(st.text(max_size=40), st.sampled_from(["", "//", "http://", "http://a.example/", "https://youtube.com/"]))
def test_any_link_is_refused_or_usable(text, prefix):
    if url := urls.resolve(prefix + text, "http://example.org/a/"):
        assert urls.resolve(url) == url
        assert url.startswith(urls.origin(url) + "/")
        assert isinstance(urls.key(url) + urls.site(url) + (rules.refusal(url) or ""), str)


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("http://a.b.example.co.uk/", "example.co.uk"),
        ("http://www.shop.zoo.example/", "zoo.example"),
        ("http://127.0.0.1:8000/", "127.0.0.1"),
        ("http://[::1]:8000/", "[::1]"),
        ("http://www.anna.blogspot.com/", "anna.blogspot.com"),
        ("http://anna.tumblr.com/", "anna.tumblr.com"),
        ("http://m.youtube.com/user/Anna/videos", "youtube.com/user/anna"),
        ("http://twitter.com/Anna", "x.com/anna"),
    ],
)
def test_sites(url, site):
    assert urls.site(url) == site


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("https://www.youtube.com/channel/UC1", None),
        ("https://www.youtube.com/c/Anna/", None),
        ("https://www.youtube.com/feeds/videos.xml?channel_id=UC1", None),
        ("https://www.youtube.com/@anna/videos", "not_a_profile"),
        ("https://youtu.be/abc", "not_a_profile"),
        ("https://www.youtube.com/", "not_a_profile"),
        ("http://a.example/photo.JPG?w=3", "file_type"),
        ("http://a.example/post?replytocom=3", "action"),
        ("http://a.example/img/css/img/css/img/", "path_trap"),
        ("http://a.example/2011/11/11/eleven", None),
        ("http://a.example/" + "x" * 3000, "too_long"),
    ],
)
def test_rules_give_reasons(url, reason):
    assert rules.refusal(url) == reason


def test_scope():
    scope = rules.Patterns(("DK",), (), ("/forum/*.php$", "/löwe"))
    paths = ("a.dk/", "a.dk.com/", "a.dk/Forum/x/y.php", "a.dk/forum/y.php5", "a.dk/l%C3%B6we")
    assert [scope.refusal(f"http://{path}") for path in paths] == [None, "out_of_scope", "excluded", None, "excluded"]


@pytest.mark.parametrize("text", ["", "words", "ftp://a.example/", "javascript:alert(1)", "/etc/hosts", "http://"])
def test_what_is_no_address_is_named(text):
    with pytest.raises(BadInput, match="not a web address"):
        urls.parse_typed(text)


def test_private_addresses_in_any_wrapping():
    private = ["127.0.0.1", "10.0.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "::1", "fe80::1", "::ffff:10.0.0.1"]
    assert all(map(is_private, [*private, "64:ff9b::7f00:1", "2002:7f00:1::", "224.0.0.1", "a.localhost"]))
    assert not any(map(is_private, ["93.184.216.34", "2606:2800:220:1::1", "example.org"]))


def test_the_closest_name_in_a_hosts_file_counts(tmp_path):
    (tmp_path / "hosts").write_text("127.0.0.3 *\n127.0.0.2 *.example # all\n127.0.0.1 a.example\n")
    hosts = HostsFile(str(tmp_path / "hosts"))
    names = ("a.example", "b.a.example", "a.test", "127.0.0.9")
    assert [hosts.get(name) for name in names] == ["127.0.0.1", "127.0.0.2", "127.0.0.3", None]


@pytest.mark.parametrize(
    ("fragment", "kept"),
    [("#/a/b", "#/a/b"), ("#!/a", "#!/a"), ("#!a", "#!a"), ("#/a#top", "#/a"), ("#/", ""), ("#!", ""), ("#a/b", "")],
)
def test_a_route_is_an_address_of_its_own(fragment, kept):
    assert urls.resolve(fragment, "http://example.org/app#/other") == f"http://example.org/app{kept}"
    assert urls.key(f"https://www.example.org/app?utm_source=x{fragment}") == f"example.org/app{kept}"
