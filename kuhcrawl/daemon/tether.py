"""Runs a kuhcrawl command that ends when its parent does, even if the parent is killed outright.

The parent holds the other end of our standard input and never writes to it, so the end of input is the parent's end.
"""

import os
import runpy
import signal
import threading
import time

GRACE_SECONDS = 20


def _follow_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_follow_parent, daemon=True).start()
    runpy.run_module("kuhcrawl", run_name="__main__")
