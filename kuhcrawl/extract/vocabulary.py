"""The editors' topic tree and their vocabulary of broader terms."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from kuhcrawl.extract.listing import split


@dataclass(frozen=True)
class Expansions:
    """Terms as the editors wrote them: neither stemmed nor followed upwards. Free of cycles."""

    parents: dict[str, str | None]  # Every topic, with the topic above it.
    broader: dict[str, list[str]]  # Word: its broader terms, which are other words or topics.
    version: str = "starter"  # Changes whenever the terms do.


@cache
def starter() -> Expansions:
    """The German set for children that applies until the editors import their own."""
    data = tomllib.loads(files("kuhcrawl.extract").joinpath("starter.toml").read_text("utf-8"))
    parents: dict[str, str | None] = dict.fromkeys(data["topics"])
    parents |= {topic: parent for parent, below in data["topics"].items() for topic in split(below)}
    broader: dict[str, list[str]] = {}
    for term, below in data["words"].items():
        for word in split(below):
            broader.setdefault(word, []).append(term)
    return Expansions(parents, broader)
