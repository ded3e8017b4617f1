"""How long users wait: for the first result in a fresh clone, for a command, and among many searchers.

python -m benchmarks.waits [first-minute] [commands] [searchers] [--against CHECKOUT] [--quick]

`--against` measures another checkout in the same run, such as a `git worktree` of the last release. Each checkout is
started through its own `run`, and crawls the 500 Klexikon articles into servers of its own. `first-minute` needs the
network, and clones what is committed.
"""

import argparse
from contextlib import ExitStack
from pathlib import Path

from benchmarks.common import ROOT, table
from benchmarks.waits import commands, first_minute, searchers
from benchmarks.waits.installation import crawled

PARTS = ("first-minute", "commands", "searchers")


def compare(title, figures):
    """Each of `figures` maps the names of rows to what one checkout has measured."""
    rows = [[name, *(each[name] for each in figures)] for name in figures[0]]
    if len(figures) == 1:
        table([title, "this checkout"], rows)
    else:
        ratios = [[name, ours, other, ours / other if other else "-"] for name, ours, other in rows]
        table([title, "this checkout", "the other", "ratio"], ratios)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.waits", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    parts = options.parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    checkouts = [ROOT, *([options.against.absolute()] if options.against else [])]
    if "first-minute" in parts:
        compare("a fresh clone", [first_minute.measure(checkout) for checkout in checkouts])
    if set(parts) == {"first-minute"}:
        return
    with ExitStack() as stack:
        installations = [stack.enter_context(crawled(checkout)) for checkout in checkouts]
        if "commands" in parts:
            compare("a command, median", commands.measure(installations, 3 if options.quick else 7))
        if "searchers" in parts:
            compare("searchers", [searchers.measure(each, 4 if options.quick else 8) for each in installations])


if __name__ == "__main__":
    main()
