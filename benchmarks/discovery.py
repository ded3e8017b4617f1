"""Feeds found on a generated web: the discovery spider beside breadth-first order, on the same budget.

There are three webs of blogs, shops and a self-linking university. The spider opens more tasks with each second, so on
a faster machine it learns more before it chooses, and finds more.
"""

import argparse
import random
import subprocess
import sys
from collections import Counter, deque
from pathlib import Path

from benchmarks.common import ROOT, scratch_store, table
from benchmarks.webs.loopback import Web, html
from kuhcrawl import urls
from kuhcrawl.extract.page import read_page

SHOP_PAGES, UNIVERSITY_HOSTS = 12, 60


class Pages:
    """Blogs on two platforms and on their own domains, of which most have a feed; shops, which have none; and a
    university whose many hosts link to each other. No URL says "feed" or "blog": the crawl has to learn."""

    def __init__(self, port, size, seed):
        self.port, self.seed = port, seed
        self.blogs = [f"w{n}.{('wordpress.com', 'tumblr.com', 'example')[n % 3]}" for n in range(size)]
        self.shops = [f"s{n}.{('example', 'test', 'weebly.com')[n % 3]}" for n in range(3 * size)]
        self.university = [f"d{n}.university.example" for n in range(UNIVERSITY_HOSTS)]
        self.hosts = ["portal.example", *self.blogs, *self.shops, *self.university]

    def __call__(self, host, path):
        chance, head = random.Random(f"{self.seed} {host}{path}"), ""

        def some(hosts, count):
            return [f"http://{name}:{self.port}/" for name in chance.sample(hosts, count)]

        if host == "portal.example":
            links = some(self.university, 10) + some(self.shops, 24) + some(self.blogs, 6)
        elif host in self.university:
            links = some(self.university, 20) + [f"/course/{chance.randrange(10**6)}" for _ in range(20)]
        elif host in self.shops:
            links = [f"/item/{n}" for n in range(SHOP_PAGES)] + some(self.shops, 3) + some(self.university, 1)
            links += some(self.blogs, int(chance.random() < 0.3))
        else:
            links = [f"/2024/0{n}/post-{n}" for n in range(1, 7)] + some(self.blogs, 3) + some(self.shops, 3)
            if random.Random(f"{self.seed} {host}").random() < 0.8:
                head = '<link rel="alternate" type="application/rss+xml" href="/f.xml">'
        chance.shuffle(links)
        text = " ".join("".join(chance.choices("abcdefghiklmnoprstu", k=6)) for _ in range(40))
        return html(host + path, text, links, head)


def generate(port, size, seed=1):
    return Pages(port, size, seed), f"http://portal.example:{port}/"


def _read(pages, url):
    return read_page(pages(urls.host(url), url[len(urls.origin(url)) :]).encode(), url)


def breadth_first(pages, seed, budget, threshold):
    """The URLs that a breadth-first crawl with the same threshold per site would fetch."""
    queue, seen, spent, fetched = deque([seed]), {seed}, Counter(), []
    while queue and len(fetched) < budget:
        url = queue.popleft()
        if spent[urls.site(url)] < threshold:
            spent[urls.site(url)] += 1
            fetched.append(url)
            links = [link for link in _read(pages, url).links if link not in seen]
            seen.update(links)
            queue.extend(links)
    return fetched


def feeds_on(pages, fetched):
    return len({feed.url for url in fetched for feed in _read(pages, url).feeds})


def measure(size, threshold, seed):
    with scratch_store() as store:
        hosts = Path(store.config.hosts_file)
        hosts.write_text("")
        web = Web(hosts)
        pages, start = generate(web.site("*").port, size, seed)
        web.sites.update({host: {"*": lambda hit: pages(hit.host, hit.path)} for host in pages.hosts})
        arguments = [f"-aseed={start}", f"-alimit={size}", f"-athreshold={threshold}"]
        subprocess.run(
            [sys.executable, "-m", "scrapy", "crawl", "discovery", *arguments],
            cwd=ROOT,
            check=True,
            capture_output=True,
        )
        web.close()
        ours = store.db.feeds.count_documents({})
        university = store.db.pages.count_documents({"site": "university.example"})
    theirs = feeds_on(pages, breadth_first(pages, start, size, threshold))
    return [size, threshold, seed, ours, theirs, ours / theirs, university]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    size = 150 if parser.parse_args().quick else 600
    rows = [measure(size, threshold, seed) for threshold in (3, 1000) for seed in (1, 2, 3)]
    table(["budget", "threshold", "web", "feeds found", "breadth-first", "ratio", "university pages"], rows)


if __name__ == "__main__":
    main()
