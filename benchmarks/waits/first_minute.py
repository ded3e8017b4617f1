"""From `git clone` to the first result: install with empty caches, crawl 20 pages without a delay, and search."""

import json
import subprocess
import tempfile
from pathlib import Path

from benchmarks.waits.installation import Installation, articles, timed

PAGES = 20


def measure(checkout):
    with tempfile.TemporaryDirectory(prefix="kuhcrawl-") as name:
        folder, pages = Path(name), articles()[:PAGES]
        (folder / "home").mkdir()
        fresh = Installation(folder / "clone", folder / "home", XDG_CACHE_HOME=str(folder / "cache"))

        def first_result():
            subprocess.run(["git", "clone", "--quiet", checkout, fresh.checkout], check=True, capture_output=True)
            fresh.crawl(pages, sites=1)
            assert json.loads(fresh.run("search", pages[0]["title"], "--json"))["hits"]

        try:
            seconds, cpu_seconds = timed(first_result)
        finally:
            fresh.run("services", "stop")
        size = sum(file.lstat().st_blocks for file in (fresh.checkout / ".venv").rglob("*")) * 512 / 1e6
    return {"seconds to the first result": seconds, "CPU-seconds": cpu_seconds, ".venv, MB": size}
