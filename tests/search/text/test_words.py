import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuhcrawl.model import LANGUAGES
from kuhcrawl.search.results import snippets
from kuhcrawl.search.text import dictionary, stems, terms, words

languages = st.sampled_from([*LANGUAGES, words.OTHER])


@pytest.mark.parametrize(
    ("language", "word", "part"),
    [
        ("de", "eisbären", "bären"), ("de", "geburtstagskuchen", "kuchen"), ("de", "fußballspieler", "spieler"),
        ("nl", "ijsbeer", "beer"), ("da", "isbjørn", "bjørn"), ("no", "isbjørn", "bjørn"), ("sv", "isbjörn", "björn"),
        ("fi", "jääkarhu", "karhu"),
    ],
)  # fmt: skip
def test_compounds_are_taken_apart(language, word, part):
    assert part in dictionary.parts(word, language)


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        *(("de", forms) for forms in (
            "fuchs füchse", "gans gänse", "keks kekse keksen", "video videos", "comic comics", "hai haie", "ei eier",
            "see seen", "bus busse", "königin königinnen", "haus häuser", "spielen spielt spielte",
            "beginnen beginnt",
        )),
        ("nl", "fiets fietsen"), ("fr", "musée musee musées"), ("fr", "rivière riviere"), ("es", "energía energia"),
        ("fi", "metsä metsae"), ("sv", "björnar bjoernar björn"),
    ],
)  # fmt: skip
def test_the_forms_of_a_word_share_a_term(language, forms):
    assert len({stems.term(word, language) for word in forms.split()}) == 1


@pytest.mark.parametrize("pair", ["eis ei", "mais mai", "haus hauen", "markt marke", "sport spore", "bart bär"])
def test_other_german_words_do_not(pair):
    assert len({stems.term(word, "de") for word in pair.split()}) == 2


@pytest.mark.parametrize(
    "word", ["eintritt", "furchtbar", "schweine", "ameisen", "freundschaft", "elefanten", "kreise"]
)
def test_other_words_stay_whole(word):
    assert dictionary.parts(word, "de") == []


@given(st.text(max_size=60), languages)
def test_each_word_of_a_title_is_a_term_and_a_spelling_that_meilisearch_leaves_alone(text, language):
    document = terms.fields(terms.Content(language, text))
    assert re.fullmatch("(([a-z0-9]+|[а-я]+);)*", document["typed"])
    assert all(terms.weight(document, stems.term(word, language)) for word in words.split(text))


@given(st.text() | st.text("aÄ_„ 1東\u0301-"))
def test_counting_words_agrees_with_splitting(text):
    assert words.count(text)[0] == Counter(words.split(text))


@given(st.text("aäbİß .\n…1東", max_size=500), languages)
def test_highlights_lie_on_words_of_the_snippet(text, language):
    snippet, highlights = snippets.snippet(text, words.split(text)[-2:], language)
    assert len(snippet) <= snippets.LENGTH + 3
    assert all(words.WORD.fullmatch(snippet[start:end]) for start, end in highlights)
