"""LibreOffice wrote the files in files/, from one text."""

import io
import random
import re
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import docx
import pypdfium2
import pytest

from kuhcrawl.config import Config
from kuhcrawl.errors import Refused
from kuhcrawl.extract.document import Contents, Part, format_of, titles
from kuhcrawl.extract.document.lines import join_hyphens
from kuhcrawl.ingest import steps
from kuhcrawl.visit import Task, Visit

FILES = {path.name: path.read_bytes() for path in Path(__file__).with_name("files").iterdir()}


def read(body, content_type="application/octet-stream", url="http://zoo.example/get?id=4"):
    return steps.read_with_all(Visit(Task(url), 200, {"content-type": content_type}, body), Config())


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


@pytest.mark.parametrize("name", ["pdf", "docx", "odt", "pptx"])
def test_a_document_is_recognised_by_its_bytes_and_read_as_a_page(name):
    page = read(FILES[f"zoo.{name}"])
    assert (page.format, page.title, page.language) == (name, "Satzung für den Streichelzoo", "de")
    assert "alle Kinder dürfen dort die Ziegen mit Futterrüben füttern." in page.text
    assert page.text.index("geöffnet") < page.text.index("Gebühren") < page.text.index("drei Euro")
    assert (page.author, page.links) == ("Ida Berg", ["http://zoo.example/plan"])
    assert page.published == datetime(2021, 4, 3, 10, tzinfo=UTC) or name == "pdf"  # A PDF has the day of its export.
    assert page.published and page.content_hash and page.marks and not page.spam
    last = page.sections[-1]
    assert (last["title"], last["anchor"]) == ("Gebühren", "page=2" if name == "pdf" else None)
    assert page.text.startswith("Gebühren", last["offset"])
    if name != "pptx":
        assert "die Eintrittsordnung mit ihren Sommer- und Winterpreisen" in page.text
        assert "Ausgenommen sind Blindenhunde." in page.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_plain_text_reads_the_same_however_it_was_saved(encoding, line_end):
    text = "Für Bären\n=========\n\nSie dürfen von den Gästen nicht ge-\nfüttert\nwerden (http://zoo.example/regeln).\n"
    page = read(text.replace("\n", line_end).encode(encoding), "text/plain")
    assert (page.format, page.title, page.links) == ("txt", "Für Bären", ["http://zoo.example/regeln"])
    assert "von den Gästen nicht gefüttert werden" in page.text


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (b"<p>A PDF starts with %PDF-1.4", "text/html"),
        (b"Warning: x\n<html><p>Hello", "text/plain"),
        (b"p { color: red }", "text/css"),
        (b'{"a": 1}', "application/octet-stream"),
        (random.Random(1).randbytes(500), "text/plain"),
    ],
)
def test_pages_data_and_binary_files_are_no_documents(body, content_type):
    assert format_of(body, content_type) is None


def blank_pdf():
    document = pypdfium2.PdfDocument.new()
    document.new_page(200, 200)
    return saved(document)


def rezipped(body, name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(body)) as old, zipfile.ZipFile(file, "w") as new:
        for member in old.infolist():
            new.writestr(member, content if member.filename == name else old.read(member))
    return file.getvalue()


@pytest.mark.parametrize(
    ("reason", "body"),
    [
        ("encrypted", FILES["encrypted.pdf"]),
        ("encrypted", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")),
        ("encrypted", rezipped(FILES["zoo.odt"], "META-INF/manifest.xml", "<manifest:encryption-data/>")),
        ("scanned", blank_pdf()),
        ("empty", saved(docx.Document())),
        *(("broken_document", FILES[f"zoo.{name}"][:3000]) for name in ("pdf", "docx", "odt", "pptx")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_that_cannot_be_read_has_a_reason(reason, body):
    with pytest.raises(Refused) as refusal:
        read(body)
    assert refusal.value.reason == reason


def test_damage_anywhere_gives_a_page_or_a_reason():
    chance = random.Random(1)
    for name in ("pdf", "docx", "odt", "pptx") * 8:
        body = bytearray(FILES[f"zoo.{name}"])
        for _ in range(3):
            body[chance.randrange(200, len(body))] = chance.randrange(256)
        try:
            assert read(bytes(body)).text
        except Refused as refusal:
            assert refusal.reason in ("broken_document", "scanned")


def test_a_word_file_without_styles_has_its_bold_first_line_as_its_title():
    document = docx.Document()
    document.add_paragraph().add_run("Opening hours").bold = True
    document.add_paragraph("We open at nine.")
    assert read(saved(document)).title == "Opening hours"


@pytest.mark.parametrize(
    "made_up",
    [
        "Microsoft Word - Dokument1.doc",
        "untitled",
        "Dokument1",
        "PowerPoint Presentation",
        "flyer_v3",
        "Plan.indd",
        "17",
    ],
)
def test_a_made_up_title_gives_way_to_the_heading(made_up):
    assert titles.own_title(Contents([Part("Fees", "Fees")], made_up)) == "Fees"
    assert titles.own_title(Contents([Part("Fees", "Fees")], "Document delivery")) == "Document delivery"


def test_without_a_heading_the_title_is_the_text_of_a_link_or_the_name_of_the_file():
    assert titles.title_from_links(["hier", "Download (PDF)", "a.pdf", "Hundesteuer (PDF, 1,2 MB)"]) == "Hundesteuer"
    assert read(b"We open at nine.", url="http://zoo.example/Our_hours-2021-04.txt").title == "Our hours 2021-04"
    assert titles.title_from_file_name("http://a.example/?id=4", "inline; filename*=UTF-8''B%C3%A4r.pdf") == "Bär"


def test_hyphens_at_line_ends_are_joined_where_they_only_break_a_word():
    text = "Zie-\ngen Unix-\nZeit Ein-\nund Ausgang well-\nknown well-known SATZ-\nUNG 3-\n4 a -\nb"
    assert join_hyphens(text) == "Ziegen Unix-Zeit Ein- und Ausgang well-known well-known SATZUNG 3-\n4 a -\nb"


def pdf_with(content, info=""):
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        f"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R"
        f"/Resources<</Font<</F {font}>>>>>>endobj\n"
        f"4 0 obj<<>>stream\nBT /F 10 Tf 50 700 Td {content} ET\nendstream endobj\n5 0 obj<<{info}>>endobj\n"
        "trailer<</Root 1 0 R/Info 5 0 R>>"
    ).encode("cp1252")


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("[(B¨) 444 (ucher im Caf´) 444 (e)] TJ", "Bücher im Café"),
        ("[(Franc) 416 (¸) -83 (ois)] TJ", "François"),
        ("(Die ) Tj 2 Ts [-200 (¨) 533] TJ 0 Ts (Ubung beginnt) Tj", "Die Übung beginnt"),
        ("(Geht´s um Peter´s `ls` oder 2^a?) Tj", "Geht´s um Peter´s `ls` oder 2^a?"),
    ],
)
def test_an_accent_joins_the_letter_that_it_is_drawn_over(content, text):
    assert read(pdf_with(content)).text == text


def test_a_bad_character_in_the_properties_costs_only_itself():
    page = read(pdf_with("(We open at nine.) Tj", "/Title<FEFF005A006FD800006F>/Producer<FEFFDC00>"))
    assert (page.title, page.text) == ("Zoo", "We open at nine.")


@pytest.mark.parametrize("path", ["get?id=4", "download.php", "4711.pdf", "3f2a9c1b7e.pdf", "Scan_0001.pdf", ""])
def test_first_words_are_a_better_title_than_a_name_that_says_nothing(path):
    assert read(pdf_with("(We open at nine.) Tj"), url=f"http://zoo.example/{path}").title == "We open at nine."


@pytest.mark.parametrize("name", ["docx", "pptx"])
def test_an_office_file_without_properties_has_no_date(name):
    body = FILES[f"zoo.{name}"]
    relations = zipfile.ZipFile(io.BytesIO(body)).read("_rels/.rels")
    page = read(rezipped(body, "_rels/.rels", re.sub(rb"<Relationship [^>]*core-properties[^>]*>", b"", relations)))
    assert (page.title, page.published) == ("Satzung für den Streichelzoo", None)


def test_an_odt_gives_all_its_keywords():
    meta = zipfile.ZipFile(io.BytesIO(FILES["zoo.odt"])).read("meta.xml")
    added = b"<office:meta><meta:keyword>Ziege</meta:keyword><meta:keyword>Pony</meta:keyword>"
    assert read(rezipped(FILES["zoo.odt"], "meta.xml", meta.replace(b"<office:meta>", added))).keywords == [
        "Ziege",
        "Pony",
    ]
