"""The `kuhcrawl` command. A command's module is imported only when it runs, so that `--help` answers at once."""

import errno
import gc
import os
import sys
import threading
from contextlib import suppress
from importlib import import_module

import click
from click.shell_completion import CompletionItem

from kuhcrawl import __version__
from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.terminal import say

# Command: its module in this package, which defines `<command>_command`, and its line in the help.
COMMANDS = {
    "demo": ("operation.demo", "Crawl a bundled sample web and serve its search site."),
    "init": ("operation.init", "Write the settings for a purpose: children, docs or blogs."),
    "up": ("operation.up", "Run the search site, the indexer, the workers and the timetable."),
    "serve": ("operation.serve", "Run the search site and the indexer."),
    "crawl": ("crawl", "Run a spider, like `scrapy crawl`."),
    "search": ("search", "Search."),
    "suggest": ("search", "Complete a query."),
    "trending": ("trending", "List the words and addresses that are rising in the feeds."),
    "read": ("read", "Print a stored page, or one section, as Markdown."),
    "mcp": ("read", "Let an assistant search and read, by MCP on standard input and output."),
    "inspect": ("inspect", "Show what kuhcrawl reads from files or URLs."),
    "explain": ("editing.explain", "Say why a URL is, or is not, in the results."),
    "site": ("editing.site", "Add, list, remove, block, approve and tune sites."),
    "result": ("editing.result", "Hide, correct, pin, raise and lower results."),
    "children": ("editing.children", "Import word lists, and review what is held back from children."),
    "searches": ("editing.searches", "List the searches that went wrong, and the most frequent."),
    "spam": ("editing.spam", "Give verdicts on spam, and train the classifier."),
    "feeds": ("feeds", "List, remove, import and export the feeds that are followed."),
    "source": ("editing.source", "Manage partners and review their deliveries."),
    "import": ("editing.source", "Take in a partner's file."),
    "topics": ("editing.topics", "Import and export the topic tree and the vocabulary."),
    "synonyms": ("editing.synonyms", "Let words with the same meaning find each other."),
    "bar": ("editing.children", "Keep words out of the suggestions, and out of children's searches."),
    "log": ("editing.log", "Show who changed what."),
    "undo": ("editing.log", "Take back a change that is in the log."),
    "user": ("editing.user", "Manage the editors' logins."),
    "pause": ("operation.pause", "Stop fetching, everywhere or for one spider."),
    "resume": ("operation.pause", "Go on fetching."),
    "reindex": ("search", "Build a new index and swap it in."),
    "indexer": ("search", "Run an indexer alone. On OpenSearch, several share the work."),
    "reextract": ("operation.reextract", "Read stored pages again with today's extractor."),
    "report": ("report", "Show figures on runs, sites and feeds."),
    "export": ("export", "Write a collection as JSONL, CSV, OPML, Markdown or WARC."),
    "backup": ("operation.backup", "Save everything to one file."),
    "restore": ("operation.backup", "Load a backup."),
    "prune": ("operation.prune", "Delete old bodies and runs, and cut long logs."),
    "shard": ("operation.shard", "Spread the large collections over a MongoDB cluster."),
    "services": ("operation.services", "Start, stop and locate the local servers."),
    "doctor": ("operation.doctor", "Check servers, versions, disk and settings."),
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{COMMANDS[cmd_name][0]}"), f"{cmd_name}_command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [CompletionItem(name, help=line) for name, (_, line) in COMMANDS.items() if name.startswith(incomplete)]
        return names + click.Command.shell_complete(self, ctx, incomplete)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__)
def kuhcrawl() -> None:
    """A search engine of your own.

    \b
    Examples:
      kuhcrawl demo
      kuhcrawl site add https://example.org/
      kuhcrawl search "some words"
      eval "$(_KUHCRAWL_COMPLETE=bash_source kuhcrawl)"    # shell completion; also zsh_source, fish_source
    """


def _end_at_once() -> None:
    """The command has closed all that it opened. MongoDB's driver would now wait half a second for sleeping threads.

    Python ends in its usual way if a thread still has work, or if spiders and pipelines may count on that.
    """
    if "scrapy" not in sys.modules and sum(not thread.daemon for thread in threading.enumerate()) == 1:
        with suppress(OSError, ValueError):  # The usual end reports what cannot be written.
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(0)


def main() -> None:
    # Imports make many objects and no garbage. Looking for some would be a tenth of a command.
    gc.set_threshold(200_000, 10, 10)
    try:
        kuhcrawl(prog_name="kuhcrawl")
    except SystemExit as end:
        if not end.code:
            _end_at_once()
        raise
    except KuhcrawlError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        say(f"Error: The disk is full{f' at {error.filename}' if error.filename else ''}. Make room, and try again.")
        sys.exit(1)
