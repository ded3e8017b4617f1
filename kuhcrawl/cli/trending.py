"""`kuhcrawl trending`."""

import click

from kuhcrawl.cli.common import connect, json_option
from kuhcrawl.terminal import show, to_json


@click.command("trending", epilog="Example: kuhcrawl trending --days 7 --lang de")
@click.option("--days", type=click.IntRange(1, 30), default=2, show_default=True, help="The period.")
@click.option("--lang", help="Only the posts in this language.")
@click.option("--all-periods", is_flag=True, help="Also work out the other periods that /trending offers.")
@json_option
def trending_command(days: int, lang: str | None, all_periods: bool, as_json: bool) -> None:
    """List the words that many more sites use than in the weeks before, and the addresses that most link to."""
    from kuhcrawl.search.audience import Audience
    from kuhcrawl.search.rising import trends

    store = connect()
    for period in sorted({days, *trends.OFFERED_DAYS}) if all_periods else [days]:
        trends.refresh(store, period)
    found = trends.trending(store, Audience.of(store.config, signed_in=True), days, lang)
    if as_json:
        show(to_json(found))
        return
    lists = {
        "words, names and tags": [f"{word['sites']:>5,}  {word['text']}" for word in found["words"]],
        "linked to": [f"{link['sites']:>5,}  {link['title']}\n       {link['url']}" for link in found["links"]],
    }
    for heading, lines in lists.items():
        show("\n".join([f"sites  {heading}", *(lines or [f"       Nothing has risen since {found['since']}."])]))
