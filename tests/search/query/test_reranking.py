import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuhcrawl.config import Config
from kuhcrawl.errors import BadInput
from kuhcrawl.moderation import pins, results
from kuhcrawl.search.index.indexer import catch_up
from kuhcrawl.search.models.loading import RERANKER
from kuhcrawl.search.results import passages

QUESTION = "How long does an elephant live?"
ANSWER = "In the wild, an elephant lives for up to seventy years."


def add_pages(engine, **of_the_answer):
    text = f"Elephants roam Africa and Asia. They live in herds. {ANSWER} Calves stay with their mothers."
    engine.page("herds", "Grey giants", text, language="en", **of_the_answer)
    shop = "Long live the elephant! This long scarf has an elephant print. Watch our live show."
    engine.page("shop", "Long live the elephant", shop, language="en")


def test_without_the_model_search_goes_by_words_and_says_so(engine, tmp_path, cli):
    add_pages(engine)
    broken = engine.configured(rerank=True, rerank_model=str(tmp_path))
    found = broken.search(QUESTION)
    assert (found["by_words_alone"], found["answer"], found["total"]) == (True, None, 2)
    assert not broken.search("elephant")["by_words_alone"]
    assert not engine.search(QUESTION)["by_words_alone"]
    with pytest.raises(BadInput, match=r"lacks config\.json.*KUHCRAWL_RERANK_MODEL"):
        RERANKER.load(broken.store.config)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_model_reorders_and_answers_within_what_editors_and_pages_allow(engine, cli, monkeypatch):
    RERANKER.load(Config())
    add_pages(engine)
    model = engine.configured(rerank=True)
    assert engine.names(QUESTION) == engine.names("elephant live") == model.names("elephant live") == ["shop", "herds"]
    assert model.names(QUESTION) == ["herds", "shop"]
    assert model.names(QUESTION, size=1) + model.names(QUESTION, size=1, page=2) == ["herds", "shop"]
    assert model.names(QUESTION, site="shop.example") == ["shop"]
    assert model.search("How much does an elephant weigh?")["answer"] is None

    answer = json.loads(cli("search", QUESTION, "--json", env={"KUHCRAWL_RERANK": "1"}).stdout)["answer"]
    assert answer["url"] == "http://herds.example/"
    assert ANSWER in answer["text"]
    assert answer["text"] in engine.store.db.pages.find_one({"url": answer["url"]})["text"]

    with monkeypatch.context() as under_load:
        under_load.setattr(RERANKER, "free_cores", threading.Semaphore(0))
        assert model.search(QUESTION)["by_words_alone"]
        assert model.names(QUESTION) == ["shop", "herds"]

    bears = "A polar bear wears two coats of fur over a thick layer of fat. Its skin is black. Polar bears hunt seals."
    engine.page("bears", "How polar bears stay warm", f"How polar bears stay warm\n{bears}", language="en")
    assert model.search("How do polar bears stay warm?")["answer"]["text"].startswith("A polar bear wears")
    engine.page("bears", state="gone")

    for limit in (0, 30):
        add_pages(engine, restrictions={"max_snippet": limit})
        assert model.search(QUESTION)["answer"] is None
    add_pages(engine, restrictions={})

    results.rank(engine.store, results.target(engine.store, "http://herds.example/"), 0.5)
    catch_up(engine.store)
    assert model.names(QUESTION) == ["shop", "herds"]
    results.rank(engine.store, results.target(engine.store, "http://herds.example/"), 1)
    catch_up(engine.store)
    assert model.names(QUESTION) == ["herds", "shop"]
    pins.pin(engine.store, results.target(engine.store, "http://shop.example/"), ["elephant"])
    assert model.names(QUESTION) == ["shop", "herds"]


@pytest.mark.slow
@pytest.mark.only_meilisearch
@pytest.mark.timeout(900)
def test_an_answer_is_to_what_was_asked_and_may_come_from_the_page_of_a_listing(engine):
    RERANKER.load(Config())
    model = engine.configured(rerank=True)
    engine.page("giraffe", "Giraffe", "Giraffen leben in Afrika. Eine Giraffe wird bis zu sechs Meter hoch.")
    assert model.search("Wie alt wird eine Giraffe?")["answer"] is None
    assert "sechs Meter" in model.search("Wie hoch wird eine Giraffe?")["answer"]["text"]

    text = "Igel leben in Hecken. Igel fressen Käfer, Würmer und Schnecken. Im Winter schlafen sie."
    engine.listing("igel", "Igel", "Alles über das stachelige Tier.")
    for hindrance in ({"private": True}, {"restrictions": {"max_snippet": 0}}):
        engine.page("igel", "Igel", text, **hindrance)
        found = model.search("was fressen igel")
        assert (found["total"], found["answer"]) == (1, None)
    engine.page("igel", "Igel", text)
    assert "Käfer" in model.search("was fressen igel")["answer"]["text"]


def test_a_passage_is_the_whole_sentences_that_matched():
    filler = "Nothing of note happens here. " * 60
    wanted = ["Dr. J. Smith counted 3.5 million bees on the 12. May.[4]", "The hives stood in rows."]
    found = passages.best(f"{filler}{' '.join(wanted)} {filler}", ["bees", "hives"], "en")
    at = found.index(wanted[0])
    assert found[at : at + 2] == wanted


@given(st.lists(st.sampled_from(["bees", "Hive", ". ", "?", "\n", " ", "。", "[1]", "long " * 90]), max_size=40))
def test_a_passage_is_word_for_word(pieces):
    text = "".join(pieces)
    assert "".join("".join(passages.best(text, ["bees"], "en")).split()) in "".join(text.split())
