"""Follows docs/extending.md from top to bottom, in a copy of the project."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT
from tests.loopback import Reply, html

FILM = "WEBVTT Bees\n\n00:00.000 --> 00:04.000\nA bee tells the others the way with her waggle dance.\n"


def add_code(project, block):
    """Its first line names a new file, or a file and the table in it that gets the lines."""
    path, table, code = re.fullmatch(r"# ([^,\n]+)(?:, in (\w+))?\n(.*)", block, re.DOTALL).groups()
    if table:
        before, opening, after = (project / path).read_text().partition(f"\n{table} = {{\n")
        assert opening, f"{path} has no {table}"
        code = before + opening + code + after
    (project / path).write_text(code)


def run_line(project, line, environment):
    program, *arguments = shlex.split(line)
    if program == "export":
        environment.update(argument.split("=") for argument in arguments)
        return ""
    assert program == "./run"
    command = arguments[1:] if arguments[0] == "python" else ["-m", *arguments]
    done = subprocess.run([sys.executable, *command], cwd=project, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout


@pytest.mark.slow
def test_every_example_works(web, store, tmp_path):
    site = web.site("zoo.example", {"/film.vtt": Reply(FILM, headers={"Content-Type": "text/vtt"})})
    site["/"] = html("Zoo", "Welcome to all our animals.", ["/ants", "/offer"])
    site["/ants"] = html("Ants", "Leafcutter ants grow a fungus in their nests.")
    site["/offer"] = html("Advertisement", "Buy a plush okapi.")
    project = tmp_path / "project"
    for name in ("kuhcrawl", "spiders", "pipelines"):
        shutil.copytree(ROOT / name, project / name)
    shutil.copy(ROOT / "scrapy.cfg", project)
    environment = os.environ | {"PYTHONPATH": str(project)}
    page = (ROOT / "docs/extending.md").read_text().replace("https://zoo.example/", site.url())

    printed = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            add_code(project, block)
        else:
            printed.append("".join(run_line(project, line, environment) for line in block.splitlines()))

    spider, parse, pipeline, reader, python = printed
    assert {"animal": "Ants"} in map(json.loads, (project / "animals.jsonl").read_text().splitlines())
    assert "2 items were not stored" in spider
    assert site.url("/ants") in spider
    assert "'title': 'Ants'" in parse
    assert "dropped 1" in pipeline
    assert site.url("/ants") in pipeline
    assert store.db.pages.find_one({"url": site.url("/ants")})["fields"] == {"level": "easy"}
    assert site.url("/film.vtt") in reader
    assert store.db.pages.find_one({"format": "vtt"})["title"] == "Bees"
    assert python == f"Ants {site.url('/ants')}\n"
