"""Blogs on loopback for the feed benchmarks, written from the corpus's articles. They run in a process of their own."""

import asyncio
import json
import multiprocessing
import os
import random
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from functools import cache
from html import escape
from pathlib import Path

from aiohttp import web

from benchmarks.common import corpus
from benchmarks.servers.waiting import free_port

ADDRESSES = [f"127.0.1.{n}" for n in range(1, 201)]
WINDOW = 10
START = datetime(2024, 1, 1, tzinfo=UTC)
NAMESPACES = 'xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:dc="http://purl.org/dc/elements/1.1/"'


class Blogs:
    """Blog `n` has the posts 0 to `newest[n]`. The even ones send an ETag and honour it."""

    def __init__(self, count):
        self.port = free_port()
        self.newest = multiprocessing.Array("i", [WINDOW] * count, lock=False)
        self.served_at = multiprocessing.Array("d", count, lock=False)  # When each feed was last asked for.

    def url(self, blog, path="/feed/"):
        return f"http://blog{blog}.example:{self.port}{path}"

    def word(self, blog, post):
        """A word that only this post has."""
        return "".join(random.Random(f"{blog} {post}").choices("bcdfghklmnprtvz", k=10))

    def post(self, blog, post):
        chosen = random.Random(f"{blog}/{post}").sample(_paragraphs(), 10)
        title = f"{self.word(blog, post)} {' '.join(chosen[0].split()[:5])}"
        return title, chosen[0], "".join(f'<p>{text} <a href="/{post // 2}/">More</a></p>\n' for text in chosen)

    def feed(self, blog):
        items = []
        for post in range(self.newest[blog], self.newest[blog] - WINDOW, -1):
            title, summary, content = self.post(blog, post)
            items.append(
                f"<item><title>{title}</title><link>{self.url(blog, f'/{post}/')}</link><dc:creator>Anna</dc:creator>"
                f"<pubDate>{format_datetime(START + timedelta(days=post))}</pubDate><category>News</category>"
                f"<guid>{self.url(blog, f'/?p={post}')}</guid><description>{summary}</description>"
                f"<content:encoded><![CDATA[{content}]]></content:encoded></item>\n"
            )
        head = f"<title>Blog {blog}</title><link>{self.url(blog, '/')}</link><language>en-US</language>"
        return f'<?xml version="1.0"?><rss version="2.0" {NAMESPACES}><channel>{head}{"".join(items)}</channel></rss>'

    def etag(self, blog):
        return {} if blog % 2 else {"ETag": f'"{self.newest[blog]}"'}

    @contextmanager
    def serving(self):
        hosts = Path(os.environ["KUHCRAWL_HOSTS_FILE"])
        lines = (f"{ADDRESSES[n % len(ADDRESSES)]} blog{n}.example\n" for n in range(len(self.newest)))
        hosts.write_text(hosts.read_text() + "".join(lines))
        ready = multiprocessing.Event()
        server = multiprocessing.Process(target=self._serve, args=(ready,))
        server.start()
        try:
            assert ready.wait(60), "the blogs did not start"
            yield self
        finally:
            server.kill()
            server.join()

    def _serve(self, ready):
        async def listen():
            await asyncio.get_running_loop().create_server(
                web.Server(self._answer, access_log=None), ADDRESSES, self.port
            )
            ready.set()
            await asyncio.Event().wait()

        asyncio.run(listen())

    async def _answer(self, request):
        blog = int(request.host.partition(".")[0].removeprefix("blog"))
        if request.path == "/robots.txt":
            return web.Response(text="User-agent: *\nDisallow: /wp-admin/\n")
        if request.path == "/feed/":
            etag, self.served_at[blog] = self.etag(blog), time.time()
            if etag and request.headers.get("If-None-Match") == etag["ETag"]:
                return web.Response(status=304)
            return web.Response(text=self.feed(blog), content_type="application/rss+xml", headers=etag)
        title, _, content = self.post(blog, int(request.path.strip("/") or 0))
        head = f'<title>{title}</title><link rel="alternate" type="application/rss+xml" href="/feed/">'
        page = f'<!doctype html><html lang="en"><head>{head}</head><body><article>{content}</article></body></html>'
        return web.Response(text=page, content_type="text/html")


@cache
def _paragraphs():
    cases = map(json.loads, (corpus() / "pages/expected.jsonl").read_text().splitlines())
    lines = (line for case in cases for line in case["article_body"].splitlines())
    return [escape(line) for line in lines if 150 < len(line) < 1000 and " the " in line]
