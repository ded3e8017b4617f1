"""`.ci/wheel` tries a real installation; these check what it is made from."""

import os
import re
import subprocess
import sys
from pathlib import Path

from kuhcrawl import __version__, cache
from kuhcrawl.cli import COMMANDS
from tests.conftest import ROOT
from tests.loopback import html
from tests.web.conftest import add_pages

ALL_HELP = """
import sys
from kuhcrawl.cli import COMMANDS, kuhcrawl
for name in COMMANDS:
    kuhcrawl([name, "--help"], "kuhcrawl", standalone_mode=False)
    print("\\f")
print([name for name in ("scrapy", "pymongo", "fastapi", "redis", "lxml", "numpy") if name in sys.modules])
"""
USUAL_COMMANDS = """
import sys
from kuhcrawl.cli import kuhcrawl
for command in ("search Eisbär", "site approve zoo.example", "result hide zoo.example", "result unhide zoo.example"):
    kuhcrawl(command.split(), "kuhcrawl", standalone_mode=False)
heavy = ("scrapy", "fastapi", "redis", "lxml", "numpy", "wordfreq", "meilisearch", "aiohttp", "PIL", "ftfy")
print([name for name in heavy if name in sys.modules])
"""


def test_every_help_has_an_example_and_loads_nothing_heavy():
    done = subprocess.run([sys.executable, "-c", ALL_HELP], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    *pages, heavy = done.stdout.split("\f")
    assert [name for name, page in zip(COMMANDS, pages, strict=True) if "Example" not in page] == []
    assert heavy.strip() == "[]"


def test_the_usual_commands_load_only_what_they_use(store):
    add_pages(store, {"http://zoo.example/bear": html("Der Eisbär", "Die Eisbären jagen im Winter auf dem Eis.")})

    def heavy_modules():
        done = subprocess.run([sys.executable, "-c", USUAL_COMMANDS], cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[-1]

    loaded = heavy_modules()
    assert (heavy_modules() if "wordfreq" in loaded else loaded) == "[]"  # It is needed once, to build the tables.


def test_a_command_ends_without_waiting_and_with_all_its_output():
    script = "import atexit; atexit.register(print, 'late'); print('early'); from kuhcrawl.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "--version"], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, f"early\nkuhcrawl, version {__version__}\n")


def test_a_table_is_kept_in_a_file_until_what_it_is_made_from_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(cache.platformdirs, "user_cache_path", lambda name: tmp_path)
    assert cache.kept_in_file("words", b"one", lambda: {"a": 1}) == {"a": 1}
    assert cache.kept_in_file("words", b"one", dict) == {"a": 1}
    [file] = (tmp_path / "tables").iterdir()
    file.write_bytes(file.read_bytes()[:3])
    assert cache.kept_in_file("words", b"one", lambda: {"a": 2}) == {"a": 2}
    os.utime(file, (0, 0))
    assert cache.kept_in_file("words", b"two", lambda: {"b": 1}) == {"b": 1}
    assert not file.exists()
    monkeypatch.setattr(cache.platformdirs, "user_cache_path", lambda name: Path(os.devnull))
    assert cache.kept_in_file("words", b"one", lambda: {"c": 1}) == {"c": 1}


def test_crawl_takes_only_a_lone_h_for_help(cli):
    assert "Spiders:" in cli("crawl", "-h").stdout
    assert "threshold must be a whole number" in cli("crawl", "drill", "-athreshold=many", check=False).stderr


def test_the_shell_completes_commands_and_their_arguments(cli):
    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        return cli(env={"_KUHCRAWL_COMPLETE": "bash_complete", **words}).stdout.split()

    assert complete("kuhcrawl doc") == ["plain,doctor"]
    assert complete("kuhcrawl export ent") == ["plain,entries"]


def test_the_benchmarks_import_nothing_from_the_tests():
    files = (ROOT / "benchmarks").rglob("*.py")
    assert [file.name for file in files if re.search(r"(?m)^\s*(from|import) tests\b", file.read_text())] == []


def test_the_models_libraries_are_told_to_send_no_telemetry_before_they_load():
    script = "import os, sys, kuhcrawl; print({'onnxruntime', 'huggingface_hub'} & set(sys.modules), os.environ)"
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, env={}, capture_output=True, text=True)
    assert done.stdout.startswith("set()")
    assert all(f"'{name}_DISABLE_TELEMETRY': '1'" in done.stdout for name in ("ORT", "HF_HUB"))
