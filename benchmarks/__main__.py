"""Runs the benchmarks, one after the other. docs/performance.md has their figures."""

import argparse
import subprocess
import sys

from benchmarks.common import ROOT

NAMES = (
    "extraction",
    "documents",
    "markdown",
    "relevance",
    "meaning",
    "children",
    "query_cost",
    "index",
    "engines",
    "crawl",
    "cores",
    "rendering",
    "month",
    "feeds",
    "pings",
    "trending",
    "waits",
    "idle",
    "discovery",
    "scale",
    "memory",
    "faults",
    "cluster",
)
QUICK = ("crawl", "feeds", "index", "pings", "idle", "scale")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(NAMES)}; all by default")
parser.add_argument("--quick", action="store_true", help=f"smaller sizes; without a NAME, only {', '.join(QUICK)}")
options = parser.parse_args()
if unknown := set(options.names) - set(NAMES):
    parser.error(f"there is no benchmark {', '.join(sorted(unknown))}; choose from {', '.join(NAMES)}")

failed = []
for name in options.names or (QUICK if options.quick else NAMES):
    print(f"## {name}\n", flush=True)
    command = [sys.executable, "-m", f"benchmarks.{name}", *["--quick"] * options.quick]
    if subprocess.run(command, cwd=ROOT, check=False).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
