"""The socket of the web process."""

import socket

from kuhcrawl.errors import BadInput


def listen(address: str, port: int) -> socket.socket:
    try:
        return socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = str(error).partition(" (while")[0].rpartition("] ")[2]
        raise BadInput(
            f"Cannot listen on {address}, port {port}: {cause}. Choose another --port, or check KUHCRAWL_BIND."
        ) from None
