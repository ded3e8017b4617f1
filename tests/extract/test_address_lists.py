from io import BytesIO

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kuhcrawl import urls
from kuhcrawl.errors import BadInput
from kuhcrawl.extract.address_lists import read_addresses, read_block_list

A, B = "https://a.example/kids/", "b.example"


def workbook(*rows):
    book, file = openpyxl.Workbook(), BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("list.txt", f"{A}\n{B}\n{A}".encode()),
        ("list.txt", f"Our sites\r\n\r\n# for children\r\n {A} # the zoo\r\n'{B}',\r\n".encode("utf-16")),
        ("list.txt", f"1. Zoo: {A}.\n2) {B} - the farm\n".encode("utf-8-sig")),
        ("list.txt", f"{A},Zoo\nFarm\t{B}\tanna@farm.example".encode()),
        ("list.md", f"## Sites\n- [{A}]({A})\n* {B}".encode()),
        ("list.csv", f'Name;Logo;Website\n"Zoo; Köln";https://x.example/l.png;{A}\nFarm;;{B}'.encode("cp1252")),
        ("list.csv", f"Zoo,{A},4.5\nFarm,{B},3".encode()),
        ("list.xlsx", workbook(["Our sites"], ["Name", "URL"], ["Zoo", A], ["Farm", B])),
        ("list.xlsx", workbook([A], ["Farm", B])),
        ("bookmarks.html", f'<DL><p>\n<DT><A HREF="{A}" ICON_URI="https://x.example/i">Zoo</A>\n{B}\n</DL>'.encode()),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(name, body):
    found = read_addresses(body, name)
    assert (found.addresses, found.problems) == ([A, B], [])


def test_commas_and_brackets_that_belong_to_an_address_stay():
    addresses = ["https://a.example/news/0,1518,00.html", "https://a.example/wiki/Puma_(animal)", A, "http://b.example"]
    text = f"{addresses[0]}\n({addresses[1]})\n{A},http://b.example"
    assert read_addresses(text.encode(), "list.txt").addresses == addresses


def test_a_bad_line_is_named_and_the_others_are_read():
    found = read_addresses(b"a.example\nnot an address\nb.example", "list.txt")
    assert found.addresses == ["a.example", "b.example"]
    assert found.problems == ["list.txt, line 2: 'not an address' is not a web address."]
    with pytest.raises(BadInput, match="names no site"):
        read_addresses(b"URL\n", "list.csv")


def test_a_block_list_blocks_hosts_and_not_their_publishers():
    text = "! ads\n0.0.0.0 ads.news.example\n||track.news.example^\n||news.example^$third-party\nnews.example##.banner"
    found = read_block_list(text.encode(), "list.txt")
    assert (found.addresses, len(found.problems)) == (["ads.news.example", "track.news.example"], 2)


@given(st.lists(st.sampled_from([A, B, "http://", ",", ";", '"', " ", "\n", "#", "(", ")", "ö", "@", "\0", "<"])))
def test_whatever_is_read_is_an_address(pieces):
    body = f"{B}\n{''.join(pieces)}".encode()
    assert all(map(urls.parse_typed, read_addresses(body, "list.txt").addresses))
