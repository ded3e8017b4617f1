"""The demo: the real spiders, partner import and site, on the sample web and in a namespace of their own."""

import os
import subprocess
import sys
from base64 import b64decode
from dataclasses import replace

from kuhcrawl.catalogue import review, sources
from kuhcrawl.config import Config, environment
from kuhcrawl.daemon.sample_web import SAMPLE, serving
from kuhcrawl.daemon.up import up
from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.feeds import discovery
from kuhcrawl.model.extracted import FeedLink
from kuhcrawl.moderation import sites
from kuhcrawl.search.index import indexer
from kuhcrawl.store import Store, administration
from kuhcrawl.terminal import say


def settings(config: Config) -> Config:
    """The operator's servers and looks, without the rules that could keep the sample out."""
    hosts = config.home / "demo.hosts"
    config.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    hosts.write_text("".join(f"127.0.0.1 {site['host']}\n" for site in SAMPLE["sites"]))
    unrestricted = replace(config, admission="open", languages=("all",), tlds=(), include=(), exclude=())
    namespace = f"{config.namespace[:43]}_demo"
    for_children = replace(unrestricted, child_safe=True, pictures=True)
    return replace(for_children, namespace=namespace, hosts_file=str(hosts), timetable=("off",))


def demo(store: Store, port: int) -> None:
    """Each start is from nothing, since the sample web has another port each time."""
    os.environ["no_proxy"] = f"{os.environ.get('no_proxy', os.environ.get('NO_PROXY', ''))},.localhost"
    administration.wipe(store)
    indexer.rebuild(store)
    with serving() as addresses:
        for address in addresses.values():
            sites.approve(store, address)  # A search for children shows only the pictures of approved sites.
        say(f"Crawling a sample web of {len(addresses)} sites on this machine ...")
        _crawl(store, "drill", "-a", f"seed={' '.join(addresses.values())}")
        say("Reading the feeds that were found ...")
        _file_feeds(store, addresses)
        _crawl(store, "feeds")
        say("Importing a partner's table ...")
        _import_partner(store, addresses)
        say("Try: bears, volcano, northern lihgts, Bär, Insekten, elg. Ctrl+C ends the demo.")
        say("The newest posts are at /latest, and what they have in common is at /trending.")
        say(f"Other commands see its data with KUHCRAWL_NAMESPACE={store.config.namespace}.")
        up(store, port)


def _crawl(store: Store, *arguments: str) -> None:
    variables = os.environ | environment(replace(store.config, delay=0.02))  # Only our own server is in a hurry.
    command = [sys.executable, "-m", "kuhcrawl", "crawl", *arguments]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    if done.returncode:
        raise KuhcrawlError(f"The sample crawl failed; `kuhcrawl doctor` may say why. {done.stderr.strip()[-500:]}")


def _file_feeds(store: Store, addresses: dict[str, str]) -> None:
    folders = {addresses[site["host"]]: site["folder"] for site in SAMPLE["sites"] if "folder" in site}
    discovery.add(store, [FeedLink(f"{site}/feed.xml", folders=((name,),)) for site, name in folders.items()])


def _import_partner(store: Store, addresses: dict[str, str]) -> None:
    partner = SAMPLE["partner"]
    name, site = partner["name"], addresses[partner["host"]]
    sources.agree(store, name, new=True, sites=[site], icon=b64decode(partner["icon"]))
    review.receive(store, name, partner["table"].format(site=site).encode(), "links.csv")
    review.approve(store, name)
    indexer.catch_up(store)
