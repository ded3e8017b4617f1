"""Commands with the servers running. Each one changes or finds something new, and the checkouts take turns."""

from collections import defaultdict
from functools import partial
from statistics import median

from benchmarks.waits.installation import articles, timed


def measure(installations, repeats):
    titles = [article["title"] for article in articles()]
    times = [defaultdict(list) for _ in installations]
    for number in range(repeats + 1):
        for installation, kept in zip(installations, times, strict=True):
            commands = {
                "search": ["search", titles[100 + 7 * number]],
                "search, a question": ["search", f"Was weiß man über {titles[200 + 7 * number]}?"],
                "site approve": ["site", "approve", f"lexicon{number}.example"],
                "result hide": ["result", "hide", installation.addresses[-1 - number]],
            }
            for name, arguments in commands.items():
                seconds, cpu_seconds = timed(partial(installation.run, *arguments))
                if number:  # The first round compiles modules.
                    kept[f"{name}: seconds"].append(seconds)
                    kept[f"{name}: CPU-seconds"].append(cpu_seconds)
    return [{name: median(values) for name, values in kept.items()} for kept in times]
