import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.children import gets_notice, sentences
from kuhcrawl.errors import EditorError
from kuhcrawl.search.distress import NOTICES, phrases
from kuhcrawl.search.suggest import suggest


def test_a_child_in_distress_gets_the_notice_and_no_correction(engine, command, undo, tmp_path):
    engine.page("liked", "Ich werde gemocht", "Ich werde gemocht und gelobt.")
    engine.page("curse", "Ich will sterben, rief der Pharao", "Wer das Grab öffnet, muss sterben.", keywords=["Fluch"])
    safe = engine.configured(child_safe=True)
    for typed, language in {"ich werde gemobbt": "de", "ich wil stärben": "de", "i wana kil my self": "en"}.items():
        answer = safe.search(typed)
        assert (answer["distress"], answer["notices"]) == (True, [NOTICES[language]])
        assert (answer["searched_for"], answer["did_you_mean"], answer["related"]) == (typed, None, [])
    assert suggest(safe.store, "ich will sterben") == []
    assert safe.search("why do leaves die")["notices"] == engine.search("ich werde gemobbt")["notices"] == []

    command("children", "helpline", "--lang", "de", "Sorgentelefon, 0800 000")
    assert safe.search("my dad hits me")["notices"][0].endswith("get help here: Sorgentelefon, 0800 000")
    command("children", "helpline", "--lang", "en", "Worry line")
    assert safe.search("my dad hits me")["notices"][0].endswith("Worry line")
    assert safe.search("papa haut mich")["notices"][0].endswith("0800 000")

    file = tmp_path / "phrases.txt"
    shipped = json.loads(command("children", "phrases", "en", "--json").partition("\n")[2])
    file.write_text("\n".join([*shipped, "IM lonely/homesick"]))
    command("children", "phrases", "en", file)
    assert safe.search("I'm so lonly")["distress"]
    file.write_text("sad\nscared, alone")
    with pytest.raises(EditorError, match="Line 2 "):
        command("children", "phrases", "en", file)
    undo()
    assert not safe.search("I'm so lonly")["distress"]


def test_the_shipped_phrases_tell_distress_from_school_questions():
    wrong = {"distress": [], "school": []}
    for (_, kind), queries in sentences().items():
        wrong[kind] += [query for query in queries if gets_notice(query) != (kind == "distress")]
    assert len(wrong["distress"]) <= 4, wrong
    assert len(wrong["school"]) <= 2, wrong


@given(st.text('aB /.+-="#\n,'), st.text("ab '"))
def test_any_text_gives_phrases_or_names_its_bad_line(text, typed):
    try:
        read = phrases.read(text, "en")
    except EditorError as error:
        assert 1 <= error.values["number"] <= len(text.splitlines())
    else:
        assert not read.are_in(typed) or "a" in text or "B" in text
