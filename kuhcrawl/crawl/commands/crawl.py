"""`scrapy crawl`, with one-line errors, a summary, and an exit code that tells."""

import argparse
import asyncio
import gc
import logging
import os
import resource
from contextlib import suppress

import uvloop
from scrapy.commands import crawl
from scrapy.exceptions import UsageError
from scrapy.settings import BaseSettings

from kuhcrawl import config, services
from kuhcrawl.crawl.addon import Addon
from kuhcrawl.crawl.run import helpers
from kuhcrawl.crawl.scrapy_settings import keep_own_components, load_config, needs_one_process
from kuhcrawl.crawl.spider import FrontierSpider
from kuhcrawl.errors import BadInput, KuhcrawlError
from kuhcrawl.terminal import say

INTERRUPTED = 130  # The shells' status for Ctrl+C.


class Command(crawl.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        seeds = [argument.removeprefix("seed=") for argument in opts.spargs if argument.startswith("seed=")]
        super().process_options(args, opts)
        if seeds:  # Scrapy would keep only the last of several.
            opts.spargs["seed"] = " ".join(seeds)
        # Else Scrapy first makes a default loop and drops it, which prints a traceback when it is collected.
        asyncio.set_event_loop(uvloop.new_event_loop())

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 1:
            raise UsageError("Name one spider, and put -a before each of its arguments.", print_help=False)
        try:
            self._crawl(args[0], opts)
        except KuhcrawlError as error:
            say(f"Error: {error}")
            if self.settings and self.settings["LOG_FILE"]:
                logging.getLogger(__name__).error("%s", error)
            self.exitcode = 1

    def _crawl(self, name: str, opts: argparse.Namespace) -> None:
        process = self.crawler_process
        assert process is not None and self.settings is not None
        if name not in process.spider_loader.list():
            raise BadInput(f"There is no spider {name!r}. Choose one of {', '.join(process.spider_loader.list())}.")
        spider_class = process.spider_loader.load(name)
        # Before Scrapy takes over Ctrl+C, since the first start downloads the servers.
        arguments = dict(opts.spargs)
        if frontier := issubclass(spider_class, FrontierSpider):
            seeds, _ = spider_class.parse_arguments(arguments)
            arguments.pop("seeds", None)  # The file may have changed by the time that a helper starts.
            arguments["seed"] = " ".join(seeds)
        settings = load_config(self.settings, frontier=frontier)
        for warning in () if self.settings[helpers.RUN] else config.unknown_keys(settings):
            say(f"Warning: {warning}")
        services.locate(settings)
        _tune_process()
        crawler = self._create_crawler(name)
        keep_own_components(crawler.settings)
        # scrapyd, which adds `_job`, has its own limit on processes.
        if not (self.settings[helpers.RUN] or "_job" in arguments or needs_one_process(crawler.settings)):
            crawler.settings.set(helpers.COMMAND, _helper_command(name, arguments, opts, self.settings))
        crawling = process.crawl(crawler, **opts.spargs)
        process.start()
        if isinstance(crawling, asyncio.Task) and crawling.done() and not crawling.cancelled():
            crawling.result()  # Raises what kept the spider from starting.
        worker = getattr(crawler.get_addon(Addon), "worker", None)
        if worker and worker.failure:
            raise worker.failure
        if not (worker and worker.has_left):
            if worker:
                worker.helpers.kill()
            say("Interrupted. Some stored pages may not be searchable until the next crawl or `kuhcrawl serve`.")
            os._exit(INTERRUPTED)  # A normal exit would wait for the threads that write and index.


def _helper_command(
    name: str, arguments: dict[str, str], opts: argparse.Namespace, settings: BaseSettings
) -> list[str]:
    logging_as_we_do = [f"{each}={settings[each] or ''}" for each in ("LOG_LEVEL", "LOG_FILE")]
    given = [*opts.set, *logging_as_we_do, "LOG_FILE_APPEND=1", f"LOG_ENABLED={settings.getbool('LOG_ENABLED')}"]
    return [name, *(f"-a{each}={value}" for each, value in arguments.items()), *(f"--set={each}" for each in given)]


def _tune_process() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):  # Each server in flight or kept alive is an open file.
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10_000)), hard))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads would spin after each language guess.
    gc.freeze()  # What is loaded by now is never garbage.
