"""What the `site` commands share: reading addresses, and saying what they stand for."""

from collections.abc import Sequence
from pathlib import Path

from kuhcrawl.cli.files import read_file
from kuhcrawl.errors import BadInput
from kuhcrawl.terminal import say

MOST_NAMED = 5
MOST_PROBLEMS = 20


def given_addresses(typed: Sequence[str], file: Path | None, *, to_block: bool = False) -> tuple[list[str], list[str]]:
    """The addresses of the command line and of the file, and the problems of the lines that were skipped."""
    from kuhcrawl import urls

    if not (typed or file):
        raise BadInput("Name an address, or a list of them with --file.")
    for address in typed:
        urls.parse_typed(address)
    if not file:
        return list(typed), []
    from kuhcrawl.extract.address_lists import read_addresses, read_block_list  # They load the readers of tables.

    read = read_block_list if to_block else read_addresses
    listed = read(read_file(file), str(file))
    for problem in listed.problems[:MOST_PROBLEMS]:
        say(f"Skipped {problem}")
    if len(listed.problems) > MOST_PROBLEMS:
        say(f"Skipped {len(listed.problems) - MOST_PROBLEMS:,} more lines.")
    return [*typed, *listed.addresses], listed.problems


def scopes_in_words(names: Sequence[str]) -> str:
    """The scopes with what they take in."""
    from kuhcrawl import urls
    from kuhcrawl.moderation.wording import SCOPES

    if len(names) > MOST_NAMED:
        return f"{len(names):,} addresses"
    kinds = [urls.Scope(name).kind for name in names]
    if len(names) > 1 and set(kinds) == {"site"}:
        return f"{', '.join(names)} (each with all its hosts)"
    return ", ".join(f"{name} ({SCOPES[kind]})" for name, kind in zip(names, kinds, strict=True))
