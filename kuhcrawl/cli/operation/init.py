"""`kuhcrawl init`."""

import sys
from dataclasses import dataclass
from pathlib import Path

import click

from kuhcrawl import config
from kuhcrawl.cli.common import confirm, json_option
from kuhcrawl.errors import BadInput
from kuhcrawl.terminal import to_json

_ALWAYS = """\
# Site owners see this address in the crawler's requests. Fill it in, so that they can reach you.
# contact = "you@example.org"
"""


@dataclass(frozen=True)
class Purpose:
    settings: str
    next_steps: str


PURPOSES = {
    "children": Purpose(
        """\
# A search engine for children.
site_name = "Search for children"

# Only the sites that you have added or approved are shown.
admission = "approved"

# Pages that are labelled or judged to be for adults, or that change their subject, are held back, also on those sites.
# A child in distress gets a notice that says where help is.
child_safe = true

# Each result gets a small picture, which this site serves by itself.
pictures = true

# Also find the pages that say it in other words. The first use downloads a model of 220 MB.
meaning = true
""",
        """\
  kuhcrawl site add https://zoo.example/kids/ --collection Animals    # or --file sites.txt
  kuhcrawl children helpline "NAME, NUMBER"    # which helpline may a child in distress call in your country?
  kuhcrawl up    # the search site, and the console in which editors review what is held back""",
    ),
    "docs": Purpose(
        """\
# A search engine for manuals and handbooks.
site_name = "Documentation"

# Only the sites that you have added or approved are shown.
admission = "approved"

# Also find the pages that say it in other words. The first use downloads a model of 220 MB.
meaning = true

# Show nothing to visitors without a login or a token.
# private = true
""",
        """\
  kuhcrawl site add https://docs.example.org/v2/ --collection "Manual 2"
  kuhcrawl search "some words"
  kuhcrawl up    # the search site; it also keeps your sites fresh""",
    ),
    "blogs": Purpose(
        """\
# A search engine for blogs.
site_name = "Blog search"

# Any blog can bring itself in with a ping, an IndexNow call or a suggestion.
open_pings = true

# Look for further blogs every hour, along the links of those that are known.
discovery = true

# The address of this site from outside. With it, hubs push new posts at once.
# public_url = "https://search.example.org"
""",
        """\
  kuhcrawl feeds import blogs.opml    # its folders become collections
  kuhcrawl up                         # polls the feeds, and serves the search with /latest and /trending
  kuhcrawl feeds list --problems      # the feeds that do not work
  kuhcrawl trending                   # what many more sites write about than before""",
    ),
}


@click.command("init", epilog="Example: kuhcrawl init docs")
@click.argument("purpose", type=click.Choice(list(PURPOSES)))
@json_option
def init_command(purpose: str, as_json: bool) -> None:
    """Write a short kuhcrawl.toml for a purpose, and say what to do next. An existing one is never changed."""
    file, chosen = config.load().file, PURPOSES[purpose]
    text = f"{chosen.settings}\n{_ALWAYS}"
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as output:
            output.write(text)
    except FileExistsError:
        lines = "\n".join(line for line in chosen.settings.splitlines() if line and not line.startswith("#"))
        raise BadInput(
            f"{file} exists, and stays as it is. Move it away, or add these lines yourself:\n{lines}"
        ) from None
    except OSError as error:
        raise BadInput(f"Cannot write {file}: {error.strerror}. Check KUHCRAWL_HOME and its permissions.") from None
    for_assistants = f"\n\n{_for_assistants(file.parent)}" if purpose == "docs" else ""
    confirm(as_json, f"Wrote {file}. Next:\n{chosen.next_steps}{for_assistants}", file=str(file))


def _for_assistants(home: Path) -> str:
    """An assistant starts the command in a folder and an environment of its own, so the paths are written out."""
    server = {"command": sys.executable, "args": ["-m", "kuhcrawl", "mcp"], "env": {"KUHCRAWL_HOME": str(home)}}
    return (
        "To let a coding assistant search and read them, add this to its MCP settings:\n"
        f"  {to_json({'mcpServers': {'kuhcrawl': server}})}\n"
        "From another machine it connects to /mcp on the search site, with a token from `kuhcrawl user token NAME`."
    )
