"""Downloads one URL that the user has typed, as a browser would, without any server of ours."""

import asyncio

from kuhcrawl import urls
from kuhcrawl.config import Config
from kuhcrawl.errors import Refused
from kuhcrawl.net.addresses import HostsFile, Proxies, is_private, literal, look_up
from kuhcrawl.net.client import Client, HttpAnswer
from kuhcrawl.policy.reasons import describe


def download(config: Config, text: str) -> tuple[str, HttpAnswer]:
    """The last URL after redirects, and its answer. Only the typed host itself may be private."""
    url, answer = asyncio.run(_follow(config, urls.parse_typed(text)))
    if reason := answer.error or (f"http_{answer.status}" if answer.status >= 300 else None):
        raise Refused(reason, f"{describe(reason)}.")
    return url, answer


async def _follow(config: Config, url: str) -> tuple[str, HttpAnswer]:
    client, hosts_file, typed = Client(config), HostsFile(config.hosts_file), urls.host(url)
    try:
        for _ in range(config.max_redirects + 1):
            name = urls.host(url)
            listed = hosts_file.get_all(name)
            if address := literal(name):
                servers = [address]
            else:
                servers = [name] if Proxies().get(url) else listed or look_up(name)
            answer = HttpAnswer(error="unknown_host")
            for server in servers:
                if is_private(server) and not (config.allow_private or listed or name == typed):
                    return url, HttpAnswer(error="private_address")
                answer = await client.request(url, server)
                if not answer.dead_address:
                    break
            if not (target := answer.redirect(url)):
                return url, answer
            url = target
        return url, HttpAnswer(error="too_many_redirects")
    finally:
        await client.close()
