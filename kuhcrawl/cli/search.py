"""`search`, `suggest`, `reindex` and `indexer`."""

import signal
import threading
import time
from collections.abc import Callable
from typing import Any

import click

from kuhcrawl.cli.common import connect, json_option, own_fields
from kuhcrawl.model.search import Answer, Why
from kuhcrawl.search.filters import FILTERS
from kuhcrawl.terminal import say, show, to_json


def filter_options(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command an option for each of these filters, or for all."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for row in reversed(FILTERS):
            if row.name in names or not names:
                flag = "--" + row.name.replace("_", "-")
                option = click.option(
                    flag, type=row.type, is_flag=row.type is bool, multiple=row.repeats, help=row.help
                )
                command = option(command)
        return command

    return decorate


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", metavar="QUERY", nargs=-1)
@filter_options()
@click.option("--radius", "radius_km", metavar="KM", type=float, default=25, show_default=True, help="What is near.")
@click.option("--field", "own", metavar="NAME=VALUE", multiple=True, help="A value of a field in KUHCRAWL_FIELDS.")
@click.option("--like", metavar="URL", help="Find the pages that are like this result.")
@click.option("--page", type=int, default=1, help="Which page of results.")
@click.option("--size", type=int, default=10, show_default=True, help="The results on a page, up to 50.")
@click.option("--sort", type=click.Choice(["relevance", "date"]), help="Best first, or newest first.")
@click.option("--spellcheck/--no-spellcheck", default=True, help="Mend misspelt words, or search for them as typed.")
@click.option("--preview", is_flag=True, help="Search as if the waiting deliveries were live.")
@click.option("--why", is_flag=True, help="Say why each result ranks where it does.")
@json_option
def search_command(words: tuple[str, ...], own: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Search. A query may have "a phrase", -word, OR, site:, title:, author: and link:.

    \b
    Examples:
      kuhcrawl search Was fressen Ameisen --lang de
      kuhcrawl search '"polar bear" -zoo site:example.org' --sort date --json
      kuhcrawl search --topic Tiere --preview
    """
    from kuhcrawl.search import query, wording
    from kuhcrawl.search.index import indexer, vectors
    from kuhcrawl.search.models import loading

    for word in words:  # Unknown options are let through for the sake of -word.
        if word.startswith("--") and " " not in word:
            raise click.NoSuchOption(word)
    fields = own_fields(own)
    has_filter = fields or options["age"] == 0 or any(options[row.name] for row in FILTERS)
    if not (words or has_filter or options["like"] or options["sort"] == "date"):
        raise click.UsageError("Give a query, or a filter such as --topic.")
    store = connect()
    indexer.prepare(store)
    vectors.prepare(store)
    for model in loading.wanted(store.config):  # A command has no later search for which it could load them.
        if model is loading.EMBEDDER or wording.read(" ".join(words)).is_question:
            model.load_or_warn(store.config)
    answer = query.search(store, query.Query(" ".join(words), fields=fields, signed_in=True, **options))
    if as_json:
        show(to_json(answer))
    else:
        _show_answer(answer, " ".join(words))
    if not answer["total"]:
        from kuhcrawl.moderation import sites

        if reason := sites.why_nothing_is_shown(store):
            say(reason)


def _show_answer(answer: Answer, typed: str) -> None:
    for notice in answer["notices"]:
        show(f"{notice}\n")
    if answer["barred"]:
        show("This search is made for children, and does not look for these words.\n")
    if answer["searched_for"] != typed:
        show(f"Showing results for: {answer['searched_for']}\n")
    if answer["did_you_mean"] not in (None, answer["searched_for"]):
        show(f"Did you mean: {answer['did_you_mean']}\n")
    if answer["answer"]:
        show(f"Answer: {answer['answer']['text']}\n  {answer['answer']['url']}\n")
    for hit in answer["hits"]:
        about = [(hit["date"] or "")[:10], hit["author"], hit["source"], ", ".join(hit["topics"])]
        about.append("by meaning" if hit["by_meaning"] else "only some of the words" if hit["relaxed"] else None)
        about.append("editors' choice" if hit["pinned"] else None)
        section = f"{hit['section']['title']}: {hit['section']['url']}" if hit["section"] else None
        lines = [hit["title"], hit["url"], section, hit["snippet"], " · ".join(filter(None, about))]
        lines.append(_in_words(hit["why"]) if "why" in hit else None)
        show("\n  ".join(filter(None, lines)) + "\n")
    if answer["related"]:
        show(f"Related: {', '.join(answer['related'])}")
    if collections := answer["facets"].get("collection"):
        show("Collections: " + ", ".join(f"{name} ({count:,})" for name, count in collections.items()))
    summary = f"{answer['total'] or 'No'}" if answer["total_is_exact"] else f"At least {answer['total']}"
    summary += " result" if answer["total"] == 1 else " results"
    summary += ", some without all of the words" * answer["relaxed"]
    summary += ", ordered by words alone" * answer["by_words_alone"]
    show(summary + (f"; page {answer['page']} of {answer['pages']}." if answer["pages"] > 1 else "."))


def _in_words(why: Why) -> str:
    factors = "".join(f" * {name} {factor}" for name, factor in why["factors"].items())
    places = {"title or keywords": why["in_title"], "text": why["in_text"]}
    found = [f"in the {place}: {', '.join(words)}" for place, words in places.items() if words]
    return "; ".join([f"Score {why['score']} = text {why['text']}{factors}", *found])


@click.command()
@click.argument("words", metavar="PREFIX", nargs=-1, required=True)
@filter_options("lang", "age", "site", "collection")
@json_option
def suggest_command(words: tuple[str, ...], as_json: bool, **filters: Any) -> None:
    """Complete a query, as the search box does.

    \b
    Example:
      kuhcrawl suggest woz
    """
    from kuhcrawl.search import suggest
    from kuhcrawl.search.index import indexer

    store, prefix = connect(), " ".join(words)
    indexer.prepare(store)
    found = suggest.suggest(store, prefix, signed_in=True, **filters)
    for line in [to_json([prefix, found])] if as_json else found:
        show(line)


@click.command()
@click.option(
    "--after-ping", is_flag=True, help="Wait until the system ping under way, or else the next, has finished."
)
@json_option
def reindex_command(after_ping: bool, as_json: bool) -> None:
    """Build a new index from MongoDB and swap it in. Searching goes on meanwhile.

    \b
    Examples:
      kuhcrawl reindex
      kuhcrawl reindex --after-ping
    """
    from kuhcrawl.clock import now
    from kuhcrawl.search.index import indexer, vectors
    from kuhcrawl.store import runs

    store, asked = connect(), now()
    if after_ping:
        say("Waiting until a system ping (`kuhcrawl crawl feeds -a all=1`) has finished ...")
        while not runs.system_ping_finished(store, asked):
            time.sleep(0.5)
    count = indexer.rebuild(store, lambda count: say(f"{count:,} documents ..."))
    indexer.catch_up(store)
    vectors.catch_up(store)
    show(to_json({"documents": count}) if as_json else f"The new index is live, with {count:,} documents.")


@click.command()
def indexer_command() -> None:
    """Keep the index up to date until Ctrl+C, as `serve` and `up` do.

    On OpenSearch all indexers share the work of a large crawl or a rebuild. On Meilisearch one works, and the others
    stand by.

    \b
    Example:
      kuhcrawl indexer
    """
    from kuhcrawl import logs
    from kuhcrawl.search.index import health, indexer, vectors

    store, stop = connect(), threading.Event()
    logs.configure(store.config)
    health.ping(store)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())  # `wait` may hold its lock.
    say("The indexer is running. Ctrl+C stops it.")
    with vectors.Maker(store):
        indexer.run(store, stop)
