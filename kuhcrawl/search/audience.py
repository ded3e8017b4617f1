"""Who is looking, and so what may be shown. Every door asks an `Audience`, and tests for nothing itself."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from kuhcrawl.config import Config
from kuhcrawl.search.children import HELD
from kuhcrawl.search.conditions import Condition, NoneOf, OneOf
from kuhcrawl.search.request import open_languages


@dataclass(frozen=True)
class Audience:
    approved_only: bool = False
    children: bool = False
    signed_in: bool = False  # The command line, a session or a token. Only these see what was fetched with a login.
    languages: tuple[str, ...] = ()  # It is empty if all are open.

    @classmethod
    def of(cls, config: Config, signed_in: bool = False) -> Self:
        return cls(config.admission == "approved", config.child_safe, signed_in, tuple(open_languages(config)))

    def conditions(self, narrowing: Iterable[Condition] = ()) -> list[Condition]:
        """What a search with these filters has to ask of each document."""
        conditions: list[Condition] = []
        if self.approved_only:
            conditions.append(OneOf("approved", ("true",)))
        if held := (*HELD * self.children, *["private"] * (not self.signed_in)):
            conditions.append(NoneOf("held", held))
        if self.languages:
            conditions.append(OneOf("language", self.languages))
        return conditions

    def admits(self, document: Mapping[str, object]) -> bool:
        """Whether it may see this search document."""
        return all(condition.admits(document) for condition in self.conditions())
