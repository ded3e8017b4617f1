"""Fetches the local servers' programs while `run` installs the Python packages. Only a few of those are there yet."""

import signal
from contextlib import suppress

from kuhcrawl import config, services
from kuhcrawl.errors import KuhcrawlError
from kuhcrawl.services import programs

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with suppress(KuhcrawlError, OSError):  # The command that needs the servers tries again, and says what is wrong.
        settings = config.load()
        if not settings.mongo_uri:
            programs.find_all(services.local_servers(settings).needed)
