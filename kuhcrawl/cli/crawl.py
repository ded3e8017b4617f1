"""`kuhcrawl crawl`."""

import os

import click


# With `-h` as an option, click would find it in `-athreshold=5`.
@click.command("crawl", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("arguments", nargs=-1, required=True, type=click.UNPROCESSED, metavar="SPIDER [-a NAME=VALUE]...")
def crawl_command(arguments: tuple[str, ...]) -> None:
    """Run a spider: the same as `scrapy crawl`, with all of its options, from any folder.

    \b
    Spiders:
      drill      goes deep into its seeds' sites    threshold, offsite, epochs, skip_dated, cover
      discovery  goes wide, to find sites and feeds threshold, tld, include, exclude
      sitemap    fetches what a sitemap lists       offsite, cover
      feeds      polls the feeds that are due       all
      recrawl    does the rounds that are due       all
      partners   fetches the partners' files        all
    All take seed, seeds (a file) and limit.

    \b
    Example:
      kuhcrawl crawl drill -a seed=https://example.org/ -a threshold=200
    """
    if "-h" in arguments:
        click.echo(click.get_current_context().get_help())
        return
    os.environ["SCRAPY_SETTINGS_MODULE"] = "kuhcrawl.settings"
    from scrapy.cmdline import execute

    execute(["scrapy", "crawl", *arguments])
