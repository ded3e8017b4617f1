"""A web of our own on loopback, which logs every request."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: object = b""  # Text, bytes, or an iterable of bytes that is sent piece by piece.
    status: int = 200
    headers: dict = field(default_factory=dict)
    wait: float = 0


@dataclass
class Hit:
    host: str
    path: str
    address: str
    method: str
    headers: Message
    body: bytes
    started: float
    ended: float | None = None  # Just before the last byte is sent.


def redirect(location, status=301):
    return Reply(status=status, headers={"Location": location})


def html(title, text="", links=(), head=""):
    anchors = "".join(f'<li><a href="{link}">link</a></li>' for link in links)
    return (
        f'<!doctype html><html><head><meta charset="utf-8"><title>{title}</title>{head}</head>'
        f"<body><nav><ul>{anchors}</ul></nav><main><h1>{title}</h1><p>{text}</p></main></body></html>"
    )


class Site(dict):
    """Path (with its query) -> text, bytes, a Reply, or a function from a Hit to one of them. "*" is any other."""

    def __init__(self, web, host, port):
        super().__init__()
        self.web, self.host, self.port = web, host, port

    def url(self, path="/"):
        return f"http://{self.host}:{self.port}{path}"

    @property
    def hits(self):
        return [hit for hit in self.web.hits if hit.host == self.host]

    @property
    def fetched(self):
        """The paths asked for, in order, without robots.txt."""
        return [hit.path for hit in self.hits if hit.path != "/robots.txt"]


class Web:
    def __init__(self, hosts_file):
        self.hosts_file, self.sites, self.hits, self._servers = hosts_file, {}, [], {}
        hosts_file.touch()

    def site(self, host, pages=(), address="127.0.0.1", tls=None):
        """A new site. Sites on one address are one server to the crawler."""
        if address not in self._servers:
            server = self._servers[address] = _Server((address, 0), _Handler)
            server.web = self
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        site = self.sites[host] = Site(self, host, self._servers[address].server_port)
        site.update(pages)
        with self.hosts_file.open("a") as file:
            file.write(f"{address} {host}\n")
        return site

    def gaps(self, address="127.0.0.1"):
        """Seconds from each response of a server to its next request; negative where two overlap."""
        hits = sorted((hit for hit in self.hits if hit.address == address), key=lambda hit: hit.started)
        return [b.started - (a.ended or a.started) for a, b in zip(hits, hits[1:], strict=False)]  # noqa: RUF007

    def close(self):
        for server in self._servers.values():
            server.shutdown()
            server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        with suppress(ConnectionError):  # Clients hang up, and tests kill them.
            raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        host = self.headers["Host"].rsplit(":", 1)[0]
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hit = Hit(host, self.path, self.server.server_address[0], self.command, self.headers, sent, time.time())
        self.server.web.hits.append(hit)
        site = self.server.web.sites.get(host, {})
        reply = site.get(self.path, None if self.path == "/robots.txt" else site.get("*"))
        reply = reply(hit) if callable(reply) else reply
        if not isinstance(reply, Reply):
            reply = Reply("Not found", 404) if reply is None else Reply(reply)
        time.sleep(reply.wait)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        whole = isinstance(body, bytes)
        self.close_connection = not whole
        self.send_response(reply.status)
        length = {"Content-Length": len(body)} if whole else {"Connection": "close"}
        for name, value in {"Content-Type": "text/html", **length, **reply.headers}.items():
            self.send_header(name, str(value))
        hit.ended = time.time()
        self.end_headers()
        for piece in filter(None, [body] if whole else body):  # Without a body, the answer has ended by now.
            hit.ended = time.time()
            self.wfile.write(piece)

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass
