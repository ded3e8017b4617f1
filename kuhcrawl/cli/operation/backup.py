"""`kuhcrawl backup` and `kuhcrawl restore`."""

from dataclasses import replace
from pathlib import Path

import click

from kuhcrawl import config
from kuhcrawl.cli.common import connect, json_option
from kuhcrawl.cli.output import writing
from kuhcrawl.clock import now
from kuhcrawl.errors import BadInput
from kuhcrawl.terminal import say, show, to_json


@click.command("backup")
@click.argument("file", type=click.Path(path_type=Path), required=False)
@json_option
def backup_command(file: Path | None, as_json: bool) -> None:
    """Save all collections and kuhcrawl.toml to FILE, by default kuhcrawl-DATE-TIME.zip; `-` is standard output.

    The file holds the editors' password hashes and the partners' logins, so only you can read it.

    \b
    Example:
      kuhcrawl backup /backups/kuhcrawl.zip
    """
    from kuhcrawl.store import backup

    store, name = connect(), f"kuhcrawl-{now():%Y%m%d-%H%M%S}.zip"
    path = file / name if file and file.is_dir() else file or Path(name)
    with writing(path, 0o600) as output:
        counts = backup.save(store, output)
    (say if str(path) == "-" else show)(_result("Saved {} to {}.", path, counts, as_json))


@click.command("restore")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--replace", "overwrite", is_flag=True, help="Give up what the database holds now.")
@json_option
def restore_command(file: Path, overwrite: bool, as_json: bool) -> None:
    """Load a backup, and build the search index from it. Stop `kuhcrawl up` and all crawls first.

    \b
    Example:
      KUHCRAWL_HOME=/srv/new kuhcrawl restore /backups/kuhcrawl.zip
    """
    from kuhcrawl.frontier import control
    from kuhcrawl.search.index import indexer, vectors
    from kuhcrawl.store import backup

    settings = backup.saved_settings(file)
    store = connect()
    if backup.holds_content(store) and not overwrite:
        raise BadInput("The database is not empty. Choose another KUHCRAWL_HOME, or add --replace to give it up.")
    counts = backup.load(store, file)
    if settings:
        _restore_settings(store.config.file, settings)
    control.forget(store)
    say("Building the search index ...")
    store = replace(store, config=config.load())
    indexer.rebuild(store)
    vectors.catch_up(store)
    show(_result("Restored {} from {}.", file, counts, as_json))


def _restore_settings(path: Path, saved: bytes) -> None:
    """Settings that name servers or nodes would turn the copy against the original, so they are only put aside."""
    if path.exists() and path.read_bytes() == saved:
        return
    names = (b"mongo_uri", b"scrapyd_nodes")
    if path.exists() or any(name in saved.replace(b"\0", b"") for name in names):  # UTF-16 too.
        path = path.with_suffix(".restored.toml")
        say(f"The backup's settings are in {path}. Take over what you need.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing(path, 0o600) as file:
        file.write(saved)


def _result(sentence: str, path: Path, counts: dict[str, int], as_json: bool) -> str:
    if as_json:
        return to_json({"file": path, "collections": counts})
    return sentence.format(f"{sum(counts.values()):,} documents in {len(counts)} collections", path)
