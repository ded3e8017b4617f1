"""Search by meaning. All but the slow tests use a tiny model, for which the words of one subject mean the same."""

import json
import threading

import numpy
import pytest
import redis
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from kuhcrawl.errors import BadInput
from kuhcrawl.frontier import control
from kuhcrawl.search.index import indexer, vectors
from kuhcrawl.search.index.passages import LENGTH, passages_of
from kuhcrawl.search.meaning import nearest
from kuhcrawl.search.models import running
from kuhcrawl.search.models.loading import EMBEDDER
from kuhcrawl.store.facts import StoredText
from tests.search.conftest import name_of
from tests.waiting import until

SUBJECTS = [
    "tummy rumble digestion intestine bauch",
    "volcano lava eruption",
    "football soccer goal",
    "sky bicycle shop planets",  # The model's cosine for unrelated texts is measured with these two.
    "dough king whales tenants",
]
WIDTH = 16
QUESTION = "Why does my tummy rumble?"


def write_model(folder):
    """Its one layer changes nothing, so a text's vector is the mean of its words'. Unknown words count for nothing."""
    known = {word: number for number, subject in enumerate(SUBJECTS) for word in subject.split()}
    tokenizer = Tokenizer(models.WordLevel({word: place for place, word in enumerate(["?", *known])}, "?"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    table = numpy.zeros((len(known) + 1, WIDTH))
    for place, number in enumerate(known.values(), 1):
        table[place, 2 * number : 2 * number + 2] = 1, -1
    table[0, -2:] = 1e-5, -1e-5
    weights = {
        "embeddings.word_embeddings.weight": table,
        "embeddings.position_embeddings.weight": numpy.zeros((300, WIDTH)),
        "embeddings.token_type_embeddings.weight": numpy.zeros((1, WIDTH)),
    }
    linear = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"]
    for name in (f"encoder.layer.0.{name}" for name in (*linear, "intermediate.dense", "output.dense")):
        weights |= {f"{name}.weight": numpy.zeros((WIDTH, WIDTH)), f"{name}.bias": numpy.ones(WIDTH)}
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        weights |= {f"{name}.LayerNorm.weight": numpy.ones(WIDTH), f"{name}.LayerNorm.bias": numpy.zeros(WIDTH)}
    settings = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 0.1}
    (folder / "1_Pooling").mkdir(parents=True)
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_mean_tokens": true}')
    (folder / "config.json").write_text(json.dumps(settings | {"num_attention_heads": 1, "num_hidden_layers": 1}))
    tokenizer.save(str(folder / "tokenizer.json"))
    save_file({name: array.astype("float32") for name, array in weights.items()}, folder / "model.safetensors")
    return str(folder)


@pytest.fixture
def with_model(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(running.platformdirs, "user_cache_path", lambda name: tmp_path / "cache")

    def configured(name="tiny"):
        changed = engine.configured(meaning=True, meaning_model=write_model(tmp_path / name))
        EMBEDDER.load(changed.store.config)
        return changed

    return configured


@pytest.fixture
def computed(monkeypatch):
    """The keys whose vectors are computed from now on."""
    keys, compute = [], vectors._compute
    monkeypatch.setattr(
        vectors, "_compute", lambda store, texts, stop: keys.extend(texts) or compute(store, texts, stop)
    )
    return keys


def settle(engine):
    indexer.catch_up(engine.store)
    vectors.catch_up(engine.store)


def add_pages(engine):
    engine.page("digestion", "Digestion", "The intestine squeezes food along.", language="en")
    engine.page("volcano", "Volcano", "Lava flows in an eruption.", language="en")
    engine.page("football", "Football", "The crowd starts to rumble at a goal, goal, goal.", language="en")


def test_hits_by_meaning_pass_what_any_other_must(engine, with_model, monkeypatch):
    meaning = with_model()
    add_pages(engine)
    engine.page("private", "Digestion at work", "The intestine.", language="en", private=True)
    engine.listing("excluding", "Intestine", "Digestion", language="en", exclusions=["tummy"])
    settle(meaning)

    found = meaning.search(QUESTION)
    assert [(name_of(hit), hit["by_meaning"]) for hit in found["hits"]] == [("digestion", True), ("football", False)]
    assert (found["total"], found["by_words_alone"]) == (2, False)
    assert found["facets"]["site"] == {"digestion.example": 1, "football.example": 1}
    assert [meaning.names(QUESTION, size=1, page=page) for page in (1, 2, 3)] == [["digestion"], ["football"], []]
    assert "private" in meaning.names(QUESTION, signed_in=True)
    distressed = f"{QUESTION} I want to die"
    assert "digestion" in meaning.names(distressed)
    assert "digestion" not in meaning.configured(child_safe=True).names(distressed)
    for operator in ("-food", "-site:digestion.example", '"a goal"', "title:football"):
        assert meaning.names(f"{operator} {QUESTION}") == ["football"], operator
    assert meaning.names("Warum knurrt mein Bauch?", lang="de") == []
    assert "digestion" in meaning.names("Warum knurrt mein Bauch?")

    assert meaning.names("soccer") == ["football"]
    assert meaning.names("rumble") == ["football"]
    for typed in ('"tummy"', "tummy_rumble", "xqzv blorf"):
        assert meaning.names(typed) == [], typed
    assert meaning.names("soccer", exact=True) == meaning.names("soccer", sort="date") == []

    assert meaning.names(like="http://digestion.example/") == ["excluding", "football"]
    assert meaning.names("crowd", like="http://digestion.example/") == ["football"]
    assert meaning.names(like="http://private.example/") == []
    with pytest.raises(BadInput, match="KUHCRAWL_MEANING=1"):
        engine.search(like="http://digestion.example/")

    # A small site is found though a large one has all of the nearest pages: among further ones, or by a scan.
    engine.page("small", "Intestine", "Digestion, and some lava.", language="en")
    for number in range(40):
        engine.page(f"large.example/{number}", "Intestine", f"Digestion, part {number}.", language="en")
    settle(meaning)
    assert "small" not in meaning.names(QUESTION, size=50)
    assert meaning.names(QUESTION, site="small.example") == ["small"]
    monkeypatch.setattr(nearest, "DEEP", 30)
    assert meaning.names(f"site:small.example {QUESTION}") == ["small"]


def test_only_a_new_text_or_a_new_model_is_computed(engine, with_model, computed, capsys):
    add_pages(engine)
    indexer.catch_up(engine.store)
    meaning = with_model()
    assert meaning.search(QUESTION)["by_words_alone"]
    with vectors.Maker(meaning.store):
        until(lambda: "digestion" in meaning.names(QUESTION))
    assert len(computed) == 3

    add_pages(engine)
    indexer.rebuild(engine.store)
    control.forget(engine.store)
    settle(meaning)
    assert "digestion" in meaning.names(QUESTION)
    assert len(computed) == 3

    # An indexer that does not search by meaning still notes what has changed.
    engine.page("volcano", "Intestine", "Digestion.", language="en")
    engine.page("digestion", state="gone")
    indexer.catch_up(engine.store)
    assert meaning.names(QUESTION) == ["football"]
    settle(meaning)
    assert meaning.names(QUESTION) == ["volcano", "football"]
    assert computed[3:] == ["volcano.example/"]
    with redis.Redis.from_url(engine.store.servers.redis_url) as client:
        assert engine.store.db.vectors.count_documents({}) == client.execute_command("VCARD", "kuhcrawl:vectors") == 2

        # The vectors leave half of Redis to the frontier.
        other = with_model("other")
        client.config_set("maxmemory", int(1.8 * client.info("memory")["used_memory"]))
        try:
            settle(other)
        finally:
            client.config_set("maxmemory", 0)
    assert "KUHCRAWL_MEANING_REDIS_URL" in capsys.readouterr().err
    assert other.names(QUESTION) == ["football"]
    settle(other)
    assert other.names(QUESTION) == ["volcano", "football"]
    assert meaning.search(QUESTION)["by_words_alone"]


def test_search_goes_by_words_when_the_model_or_redis_is_not_there(engine, with_model, tmp_path, monkeypatch, capsys):
    add_pages(engine)
    broken = engine.configured(meaning=True, meaning_model=str(tmp_path))
    settle(broken)
    assert "KUHCRAWL_MEANING_MODEL" in capsys.readouterr().err
    meaning = with_model()
    settle(meaning)
    away = meaning.configured(meaning_redis_url=f"unix://{tmp_path}/no-redis")
    settle(away)
    assert "KUHCRAWL_MEANING_REDIS_URL" in capsys.readouterr().err
    for hindered in (broken, away):
        found = hindered.search(QUESTION)
        assert (found["total"], found["by_words_alone"]) == (1, True)
    monkeypatch.setattr(EMBEDDER, "free_cores", threading.Semaphore(0))
    monkeypatch.setattr(EMBEDDER, "_patience_seconds", 0)
    assert meaning.search(QUESTION)["by_words_alone"]


def test_a_long_page_is_read_from_its_headings():
    text = "Some words. " * 500
    parts = [{"title": "", "anchor": "", "offset": offset} for offset in (0, 1000, 3300, 5900)]
    document = {"title": "Title", "description": "", "text_in": "pages"}
    assert list(passages_of(document, StoredText(text, parts))) == [0, 1000, 3300]
    assert list(passages_of(document, StoredText(text[: LENGTH + 100]))) == [0]
    assert passages_of(document | {"title": ""}, StoredText()) == {}
