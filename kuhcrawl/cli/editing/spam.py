"""`kuhcrawl spam`."""

import click

from kuhcrawl.cli.common import connect, json_option, log
from kuhcrawl.terminal import show, to_json


@click.group("spam")
def spam_command() -> None:
    """Give verdicts on spam, and train the classifier. A verdict overrides the rules, now and in later crawls.

    \b
    Examples:
      kuhcrawl spam list
      kuhcrawl spam mark https://pills.example/offer
      kuhcrawl spam clear poems.example
      kuhcrawl spam train
    """


def _verdict_command(name: str, is_spam: bool | None, summary: str) -> None:
    explanation = "A URL means that page; a bare domain means its whole site."

    @spam_command.command(
        name, help=f"{summary} {explanation}\n\nExample: kuhcrawl spam {name} https://example.org/page"
    )
    @click.argument("targets", nargs=-1, required=True, metavar="URL|SITE...")
    @click.option("--site", "whole_site", is_flag=True, help="The whole site of each URL.")
    @json_option
    def command(targets: tuple[str, ...], whole_site: bool, as_json: bool) -> None:
        from kuhcrawl import urls
        from kuhcrawl.moderation import spam

        for target in targets:  # One typing error should not leave half of them done.
            urls.parse_typed(target)
        store = connect()
        for target in targets:
            outcome = spam.give(store, target, is_spam, whole_site or "/" not in target)
            log(store, outcome.change)
            counts = {"target": outcome.change.subject, "stored": outcome.stored, "changed": outcome.changed}
            line = "{changed:,} of {stored:,} stored pages changed." if outcome.stored else "no page is stored yet."
            show(to_json(counts) if as_json else f"{outcome.change.subject}: {line.format(**counts)}")


_verdict_command("mark", True, "Call pages spam.")
_verdict_command("clear", False, "Call pages not spam.")
_verdict_command("forget", None, "Withdraw verdicts, so that the rules decide again.")


@spam_command.command("list")
@click.option("--site", help="Only the pages of this site.")
@click.option("--limit", type=click.IntRange(1, 1_000_000), default=50, show_default=True)
@json_option
def list_command(site: str | None, limit: int, as_json: bool) -> None:
    """Show the pages that are kept out as spam, and why.

    Example: kuhcrawl spam list --site example.org
    """
    from kuhcrawl import urls
    from kuhcrawl.store import spam as stored_spam

    found = stored_spam.flagged(connect(), site and urls.parse_site(site), limit)
    lines = [f"{page['reason']:<17} {page['url']}  {page['title']}" for page in found]
    show(to_json(found) if as_json else "\n".join(lines) or "No page is kept out as spam.")


@spam_command.command("train")
@click.option("--apply", is_flag=True, help="Also judge all stored pages anew, not just those fetched from now on.")
@json_option
def train_command(apply: bool, as_json: bool) -> None:
    """Train the classifier on the verdicts. It is used only if it does well on verdicts that it has not seen.

    Example: kuhcrawl spam train --apply
    """
    from kuhcrawl.moderation import spam
    from kuhcrawl.policy.classifier import LEAST_PRECISION, LEAST_RECALL
    from kuhcrawl.search.index.indexer import catch_up

    store = connect()
    report = spam.train(store)
    lines = [
        "Trained on {spam:,} spam and {not_spam:,} other pages.",
        "On verdicts held out: precision {precision:.0%}, recall {recall:.0%}.",
        "The classifier is in use."
        if report["used"]
        else f"It is not used: it needs {LEAST_PRECISION:.0%} precision and {LEAST_RECALL:.0%} recall.",
    ]
    if apply:
        report |= spam.rejudge(store)
        catch_up(store)
        lines.append("{changed:,} of {stored:,} stored pages changed.")
    show(to_json(report) if as_json else "\n".join(lines).format(**report))
