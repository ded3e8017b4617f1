"""`.ci/wheel` tries a real installation; these check what it is made from."""

import re
import subprocess
import sys

from kuhcrawl import config
from kuhcrawl.cli import COMMANDS
from kuhcrawl.services.programs import PROGRAMS
from tests.conftest import ROOT

ALL_HELP = """
import sys
from kuhcrawl.cli import COMMANDS, kuhcrawl
for name in COMMANDS:
    kuhcrawl([name, "--help"], "kuhcrawl", standalone_mode=False)
    print("\\f")
print([name for name in ("scrapy", "pymongo", "fastapi", "redis", "lxml", "numpy") if name in sys.modules])
"""


def test_every_help_has_an_example_and_loads_nothing_heavy():
    done = subprocess.run([sys.executable, "-c", ALL_HELP], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    *pages, heavy = done.stdout.split("\f")
    assert [name for name, page in zip(COMMANDS, pages, strict=True) if "Example" not in page] == []
    assert heavy.strip() == "[]"


def test_crawl_takes_only_a_lone_h_for_help(cli):
    assert "Spiders:" in cli("crawl", "-h").stdout
    assert "threshold must be a whole number" in cli("crawl", "drill", "-athreshold=many", check=False).stderr


def test_the_shell_completes_commands_and_their_arguments(cli):
    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        return cli(env={"_KUHCRAWL_COMPLETE": "bash_complete", **words}).stdout.split()

    assert complete("kuhcrawl doc") == ["plain,doctor"]
    assert complete("kuhcrawl export ent") == ["plain,entries"]


def test_the_deployment_files_name_real_paths_settings_and_commands():
    dockerfile, compose, unit = (
        (ROOT / "deploy" / name).read_text() for name in ("Dockerfile", "compose.yaml", "kuhcrawl.service")
    )
    copied = [path for line in re.findall(r"^COPY (?!--)(.*) \S+$", dockerfile, re.MULTILINE) for path in line.split()]
    assert {"kuhcrawl", "spiders", "pipelines"} < set(copied)
    assert all((ROOT / path).exists() for path in copied)
    assert {name.lower() for name in re.findall(r"KUHCRAWL_(\w+)", dockerfile + compose + unit)} < set(config.SETTINGS)
    cluster = (ROOT / "deploy/cluster.compose.yaml").read_text()
    assert {name.lower() for name in re.findall(r"KUHCRAWL_(\w+)", cluster)} < set(config.SETTINGS)
    assert set(re.findall(r"bin/kuhcrawl (\w+)", unit)) == {"up", "services"} < set(COMMANDS)
    assert f"meilisearch:v{PROGRAMS['meili'].version}" in compose


def test_the_benchmarks_import_nothing_from_the_tests():
    files = (ROOT / "benchmarks").rglob("*.py")
    assert [file.name for file in files if re.search(r"(?m)^\s*(from|import) tests\b", file.read_text())] == []
