import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuhcrawl import urls
from kuhcrawl.urls import Scope, scopes


@pytest.mark.parametrize(
    ("typed", "kind", "inside", "outside"),
    [
        ("https://zoo.example/", "site", ["zoo.example:81/a", "a.b.zoo.example/"], ["bonzoo.example/"]),
        ("zoo.example/index.html", "site", ["shop.zoo.example/"], []),
        ("kids.zoo.example", "hosts", ["kids.zoo.example/", "a.kids.zoo.example/b"], ["zoo.example/"]),
        ("WWW.zoo.example.", "host", ["zoo.example/a", "www.zoo.example/"], ["shop.zoo.example/"]),
        ("zoo.example/about.html", "host", ["zoo.example/a"], ["shop.zoo.example/"]),
        ("www.zoo.example/kids/", "folder", ["zoo.example/kids", "zoo.example/kids/a/?b"], ["zoo.example/kids2/"]),
        ("zoo.example/kids/index.html", "folder", ["zoo.example/kids/a"], ["a.zoo.example/kids/", "zoo.example/"]),
        ("zoo.example/3.11", "folder", ["zoo.example/3.11/a"], ["zoo.example/3.9/", "zoo.example/?/3.11/"]),
        ("zoo.example/löwen/a.php?b=1", "folder", ["zoo.example/l%C3%B6wen/"], ["zoo.example/"]),
        ("zoo.example/wiki/Main_Page", "folder", ["zoo.example/wiki/Lion"], ["zoo.example/w/"]),
        ("zoo.example/wiki/Zoo:Hauptseite", "folder", ["zoo.example/wiki/Lion"], ["zoo.example/"]),
        ("zoo.example/wiki/Not_Main_Page", "folder", ["zoo.example/wiki/Not_Main_Page"], ["zoo.example/wiki/Lion"]),
        ("wordpress.com", "platform", ["anna.wordpress.com/a"], []),
        ("www.wordpress.com", "host", ["wordpress.com/a"], ["anna.wordpress.com/"]),
        ("youtube.com/@Anna/videos", "site", ["youtube.com/@anna"], ["youtube.com/@bert"]),
        ("youtube.com", "platform", ["youtube.com/@anna"], []),
        ("http://[::1]:8000/a/", "folder", ["[::1]:8000/a/b"], ["[::1]/b"]),
    ],
)
def test_an_address_means_what_it_says(typed, kind, inside, outside):
    scope = Scope.parse(typed)
    held = [address for address in inside + outside if scope.holds(urls.key(urls.parse_typed(f"http://{address}")))]
    assert (scope.kind, held) == (kind, inside)


def test_the_narrowest_scope_that_has_a_rule_decides_it():
    rules = scopes.Rules(
        {
            "wordpress.com": {"blocked": True, "delay": 5},
            "anna.wordpress.com": {"blocked": False, "approved": True},
            "anna.wordpress.com/guests/": {"approved": False},
        }
    )
    assert rules.at("bert.wordpress.com/") == {"blocked": True, "delay": 5}
    assert rules.at("anna.wordpress.com/guests/a") == {"blocked": False, "approved": False, "delay": 5}
    assert rules.scope_of("blocked", "anna.wordpress.com/guests/a") == "anna.wordpress.com"


@given(
    st.lists(st.sampled_from(["www", "kids", "a"]), max_size=3),
    st.sampled_from(["zoo.example", "zoo.co.uk", "wordpress.com", "youtube.com", "zoo.example:8080"]),
    st.lists(st.sampled_from(["kids", "a.html", "index.php", "3.11", "ö", "", "@anna", "?q=/", "#/x"]), max_size=4),
)
def test_a_scope_holds_its_own_address_and_its_name_means_itself(labels, domain, segments):
    url = urls.parse_typed(f"http://{'.'.join([*labels, domain])}/{'/'.join(segments)}")
    scope = Scope.parse(url)
    assert scope.holds(urls.key(url))
    assert Scope.parse(scope.name) == scope
    assert scope.site in scopes.owners(urls.key(url))
