"""The manual's links, and the source's mentions of its pages."""

import re
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]


@cache
def source_files():
    folders = ("kuhcrawl", "spiders", "pipelines", "benchmarks", "deploy", "tests")
    files = (file for folder in folders for file in (ROOT / folder).rglob("*"))
    return [file for file in files if file.is_file() and file.suffix != ".pyc"]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_page_and_a_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert [link for link in links if not leads_somewhere(link, page)] == []


def test_the_readme_names_every_page():
    assert set(re.findall(r"\(docs/([\w.]+\.md)\)", prose(ROOT / "README.md"))) == {page.name for page in MANUAL}


def test_the_source_names_only_pages_that_exist():
    texts = [file.read_bytes() for file in source_files() if not file.is_relative_to(ROOT / "tests")]
    named = {name.decode() for text in texts for name in re.findall(rb"\bdocs/([\w.]+\.md)", text)}
    assert named <= {page.name for page in MANUAL}


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_every_source_file_that_a_page_names_exists(page):
    named = re.findall(r"`([\w/]+\.(?:py|lua))`", prose(page))
    assert [name for name in named if not any(str(file).endswith(f"/{name}") for file in source_files())] == []
