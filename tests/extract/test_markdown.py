from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from benchmarks.markdown import RENDERER
from kuhcrawl.config import Config
from kuhcrawl.ingest import steps
from kuhcrawl.ingest.markdown import read_markdown
from kuhcrawl.visit import Task, Visit
from tests.extract.document.test_documents import FILES

PROSE = "Goats climb on all that they find, and so each fence of their pen must be higher than a keeper is tall."
MANUAL = f"""<nav><a href=/>Home</a></nav><main><section id=goats><h1>Goats<a class=headerlink href=#goats>¶</a></h1>
<p>{PROSE}<p>{PROSE}<div class=sect2 id=SEARCH><div><div><h2>Finding</h2></div></div><p>Call <span id=call>them</span>.
<div class=note><h2>Note</h2><p>Be kind.</div><h3 id=night>At night</h3><p>Take a lamp.</div>
<section id=api><span id=old-name></span><h2>API</h2>
<dl><dt class=sig id=feed>feed(<em>*hay</em>)<a href=#feed>¶</a><dd><p>Feeds them.</dl>
<dl><dt class=sig id=milk>milk()<dd></dl><p>Milks them.</section></section></main><footer>Imprint</footer>"""


def read(body, anchor="", content_type="text/html; charset=utf-8"):
    body = body.encode() if isinstance(body, str) else body
    visit = Visit(Task("http://zoo.example/docs/goats.html"), 200, {"content-type": content_type}, body)
    return read_markdown(visit, steps.read(visit, Config()), anchor)


def between(markup):
    text = read(f"<title>Goats</title><main><p>{PROSE}</p><p>{PROSE}</p>{markup}<p>{PROSE}</p></main>").text
    return text.replace(PROSE, "").strip("\n")


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("<ol start=3><li>Hay<ul><li>dry</ul><li><a href=/>W</a></ol>", "3. Hay\n   - dry\n4. [W](http://zoo.example/)"),
        ("<p>See <a href=../a#b>a</a>, <a href=javascript:x()>not b</a>.", "See [a](http://zoo.example/a#b), not b."),
        ("<figure><img src=g.png alt='A goat'><figcaption>Ida</figure>", "![A goat](http://zoo.example/docs/g.png)\n\nIda"),
        ("<p>Set MAX_SIZE = 2<sup>8</sup> in __init__, <b>now</b>.", r"Set MAX_SIZE = 2^8 in \_\_init\_\_, **now**."),
        ("<p>Hay<span hidden> and pills</span> only.<p style=display:none>Pills", "Hay only."),
        ("<p>Open.<p data-nosnippet>The code is 1234.", "Open."),
        ("<table><tr><th>A<th>B<tr><td><td>1|2</table>", "| A | B |\n| --- | --- |\n|  | 1\\|2 |"),
        ("<table><tr><th colspan=2>A<tr><td rowspan=2>1<td>2<tr><td>3</table>",
         "| A |  |\n| --- | --- |\n| 1 | 2 |\n|  | 3 |"),
        ("<pre>```\n  a</pre>", "````\n```\n  a\n````"),
    ],
)  # fmt: skip
def test_each_kind_of_content(markup, markdown):
    assert between(markup) == markdown


@pytest.mark.parametrize(
    "markup",
    [
        "<div class=highlight-python><div class=highlight><pre><span></span>if a:\n\n    b()\n</pre></div></div>",
        "<pre class=language-python><span class=linenos>1</span>if a:\n<span class=linenos>2</span>\n"
        "<span class=linenos>3</span>    b()</pre>",
        "<div class=highlight-python><table><tr><td class=linenos><div><pre>1\n2\n3</pre></div>"
        "<td class=code><div><pre>if a:\n\n    b()</pre></div></table></div>",
        "<pre data-lang=python><div>if a:</div><div></div><div>&nbsp;   b()</div><button>Copy</button></pre>",
        "<pre><code class=language-python><span>if a:<br></span><span><br></span><span>    b()<br></span></code></pre>",
    ],
)
def test_code_keeps_its_lines_and_language_and_loses_its_line_numbers(markup):
    assert between(markup) == "```python\nif a:\n\n    b()\n```"
    page = steps.read(Visit(Task("http://zoo.example/"), 200, {}, f"<h1>Code</h1>{markup}".encode()), Config())
    assert page.text == "Code\nif a:\n\n    b()"


def test_the_whole_page_has_no_menus_and_names_its_sections():
    markdown = read(MANUAL)
    assert markdown.text.startswith("# Goats\n\n")
    assert markdown.text.endswith("`milk()`\n\nMilks them.")
    assert [anchor for _, anchor in markdown.headings] == ["goats", "SEARCH", "note", "night", "api", "feed", "milk"]


@pytest.mark.parametrize(
    ("anchor", "start", "end"),
    [
        ("SEARCH", "## Finding", "Take a lamp."),
        ("call", "## Finding", "Take a lamp."),
        ("night", "### At night", "Take a lamp."),
        ("old-name", "## API", "Milks them."),
        ("milk", "`milk()`", "Milks them."),
        ("feed", "`feed(*hay)`", "Feeds them."),
    ],
)
def test_an_anchor_gives_its_section(anchor, start, end):
    text = read(MANUAL, anchor).text
    assert (text[: len(start)], text[-len(end) :]) == (start, end)


def test_a_section_of_a_page_without_paragraphs_has_only_its_own_text():
    page = f"<h2 id=a>A</h2>{PROSE}<h2 id=b>B</h2>Second.<hr>Third.<img src=/b alt=B><h2 id=c>C</h2>{PROSE}{PROSE}"
    assert read(page, "b").text == "## B\n\nSecond.\n\n---\n\nThird.![B](http://zoo.example/b)"


def test_merged_cells_cannot_blow_a_table_up():
    markup = "<table><tr><th>A" + "<tr><td colspan=999 rowspan=999>x" * 500 + "</table>"
    assert len(between(markup)) < len(markup)


def test_an_unknown_anchor_gives_nothing():
    assert not read(MANUAL, "sheep").has_anchor


@pytest.mark.parametrize("name", ["pdf", "docx", "odt", "pptx"])
def test_a_document_has_its_headings(name):
    text = read(FILES[f"zoo.{name}"], "gebühren", "").text
    assert text.lstrip("#").startswith(" Gebühren\n\nPonyreiten")
    assert "# Satzung für den Streichelzoo\n\nDer Zoo" in read(FILES[f"zoo.{name}"], "", "").text


def test_a_pdf_has_its_pages_and_a_presentation_its_slides():
    assert read(FILES["zoo.pptx"], "slide=2", "").text == "**Slide 2**\n\n## Gebühren\n\nPonyreiten drei Euro"
    assert read(FILES["zoo.pdf"], "satzung-für-den-streichelzoo", "").text.endswith("Blindenhunde.")
    assert read(FILES["zoo.pdf"], "page=2", "").text == "**Page 2**\n\n# Gebühren\n\nPonyreiten drei Euro"


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*"a1 *_`\\[]()<>&#|-+=.!:~", "&amp;", "<b>", "[a](b)"]), min_size=1, max_size=8))
def test_text_is_never_taken_for_markup(pieces):
    text = " ".join("".join(pieces).split()) or "a"
    rendered = LexborHTMLParser(
        RENDERER.render(between(f"<p>{escape(text)}<table><tr><th>A<tr><td>{escape(text)}</table>"))
    )
    assert [node.text() for node in rendered.css("p, td")] == [text, text]
