"""The web that the database of format 2 was crawled from, and the script that made `ca2cf4c.zip`.

As in `zoo.py`, the sites are reached through a proxy on loopback. To make the file again, give it a checkout of ca2cf4c
in which `./run` has made the `.venv`:

    ./run python -m tests.release.town CHECKOUT
"""

import os
import shlex
import subprocess
import sys
import tempfile
from base64 import b64encode
from pathlib import Path
from urllib.parse import urlsplit

from tests.loopback import Reply, Web, html, redirect
from tests.release.zoo import FARM_PAGES, OKAPI, PASSWORD
from tests.waiting import until

BACKUP = Path(__file__).with_name("ca2cf4c.zip")
UNFINISHED = "scrapy crawl drill -a seed=http://farm.example/"
LOGIN = "Basic " + b64encode(b"anna:sesame").decode()
FEED_LINK = '<link rel="alternate" type="application/rss+xml" href="{}">'

FILES = {
    "kuhcrawl.toml": 'site_name = "Town search"\n',
    "words.txt": "roulette;100\n",
    "tiere.csv": "TITEL,URL,BEREICH,MINDESTALTER\nDas Nashorn,http://partner.example/nashorn,Tiere,6\n"
    "Der Stegosaurus,http://partner.example/stegosaurus,Urzeitechsen,8\n",
    "waiting.csv": "TITEL,URL\nDas Faultier,http://partner.example/faultier\n",
}
COMMANDS = f"""
scrapy crawl drill -a seed=http://zoo.example/ -a threshold=50 -a exclude=/shop/
scrapy crawl sitemap -a seed=http://library.example/sitemap.xml -a include=/books/
scrapy crawl drill -a seed=http://old-museum.example/ -a threshold=20
scrapy crawl drill -a 'seed=http://anna.wordpress.com/ http://bert.wordpress.com/ http://ads.example/'
kuhcrawl site set http://intranet.example --user anna --password sesame
scrapy crawl drill -a seed=http://intranet.example/
scrapy crawl feeds -a all=1
scrapy crawl feeds -a 'seed=http://paid.example/rss?token=opensesame'
kuhcrawl site block ads.example
kuhcrawl site approve zoo.example
kuhcrawl site approve wordpress.com
kuhcrawl site block bert.wordpress.com
kuhcrawl site set wordpress.com --delay 0.5
kuhcrawl site set library.example --threshold 40 --exclude /drafts/
kuhcrawl spam mark http://zoo.example/raffle
kuhcrawl topics add Urzeitechsen --under Tiere
kuhcrawl synonyms add Schabrackentier Tapir
kuhcrawl source add zoo --site partner.example --code 4711 --max-value 80
kuhcrawl import tiere.csv --source zoo
kuhcrawl source approve zoo
kuhcrawl import waiting.csv --source zoo --name later
kuhcrawl result hide 'http://zoo.example/forum/*'
kuhcrawl result edit http://zoo.example/tapir --title 'All about the tapir' --age 8
kuhcrawl result raise library.example
kuhcrawl result pin http://museum.example/mammoth --query tusks
kuhcrawl result pin http://help.example/ --query sad --title 'Talk to us' --notice 'You are not alone.'
KUHCRAWL_CHILD_SAFE=1 kuhcrawl children import words.txt
KUHCRAWL_CHILD_SAFE=1 kuhcrawl children hold http://museum.example/dungeon
kuhcrawl bar casino
kuhcrawl user add editor --password '{PASSWORD}'
kuhcrawl user add second --password '{PASSWORD}'
"""


def feed(title, *items):
    entries = "".join(
        f"<item><title>{name}</title>{f'<link>{link}</link>' * bool(link)}<guid isPermaLink='false'>{name}</guid>"
        f"<description>{text}</description><pubDate>Mon, 05 Jan 2026 10:00:00 GMT</pubDate></item>"
        for name, link, text in items
    )
    body = f'<rss version="2.0"><channel><title>{title}</title><language>en</language>{entries}</channel></rss>'
    return Reply(body, headers={"Content-Type": "application/rss+xml"})


def behind_login(page):
    return lambda hit: page if hit.headers["Authorization"] == LOGIN else Reply("Who are you?", 401)


def zoo_pages():
    links = "/okapi /tapir /leaflet.txt /gate /pills /raffle /forum/1 /shop/cup /missing http://unvisited.example/"
    return {
        "/": html("The zoo", "Welcome to the zoo in the middle of the city.", links.split(), FEED_LINK.format("/feed")),
        "/okapi": html("Okapi", OKAPI, ["/okapi-copy"]),
        "/okapi-copy": html("Okapi", OKAPI),
        "/tapir": html("Tapir", "The tapir swims well and eats fruit at night."),
        "/leaflet.txt": Reply("Feeding times\n\nThe pelicans are fed at noon.", headers={"Content-Type": "text/plain"}),
        "/gate": html("Just a moment...", "Verify you are human by completing the action below."),
        "/pills": html("Offers", "cheap pills buy cheap pills online best pills " * 30),
        "/raffle": html("Raffle", "Win a speedboat, if you send us your address today."),
        "/forum/1": html("Forum", "Visitors quarrel here about the flamingos."),
        "/shop/cup": html("Shop", "This porcelain cup costs five euros."),
        "/feed": feed(
            "Zoo news",
            ("An okapi for Berlin", "http://zoo.example/okapi", "It has arrived."),
            ("The penguins have hatched", "http://news.example/penguins", "The newspaper has the story."),
        ),
    }


def sites():
    """Each host's pages, by their paths."""
    listed = "".join(f"<url><loc>http://library.example{path}</loc></url>" for path in ("/books/atlas", "/staff"))
    farm = {urlsplit(url).path: html(f"Stall {n}", f"The cow in stall{n} rests.") for n, url in enumerate(FARM_PAGES)}
    return {
        "zoo.example": zoo_pages(),
        "library.example": {
            "/sitemap.xml": f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{listed}</urlset>',
            "/books/atlas": html("The atlas", "This book shows every volcano of the world on a map."),
            "/staff": html("Staff", "Our librarians answer your questions."),
        },
        "old-museum.example": {"/": redirect("http://museum.example/")},
        "museum.example": {
            "/": html("The museum", "Three floors of old things.", ["/mammoth", "/dungeon", "/cellar"]),
            "/mammoth": html("The mammoth", "It was found in the ice, with all of its fur."),
            "/dungeon": html("The dungeon", "Prisoners were kept in these shackles."),
            "/cellar": html("The cellar", "They distil absinthe here.", head='<meta name="rating" content="adult">'),
        },
        "anna.wordpress.com": {
            "/": html("Anna's blog", "I write about what lives in my garden.", head=FEED_LINK.format("/feed/")),
            "/feed/": feed("Anna's blog", ("A hedgehog", "http://anna.wordpress.com/hedgehog/", "It came at dusk.")),
            "/hedgehog/": html("A hedgehog", "It came at dusk, and ate all the snails."),
        },
        "bert.wordpress.com": {"/": html("Bert's blog", "I sell trampolines.")},
        "ads.example": {"/": html("Advertising", "We put banners on every page.")},
        "intranet.example": {
            "/": behind_login(html("Intranet", "The salaries are paid on Friday.", head=FEED_LINK.format("/feed"))),
            "/feed": behind_login(feed("Staff news", ("The merger", "http://intranet.example/merger", "Tell nobody."))),
            "/merger": behind_login(html("The merger", "Tell nobody before the board has met.")),
        },
        "paid.example": {
            "/rss?token=opensesame": feed("Members", ("A note on orchids", "", "They need little water."))
        },
        "farm.example": {"/": html("The farm", "Twelve stalls stand around the yard.", FARM_PAGES), **farm},
    }


def serve(web):
    """Add the sites to `web`. Returns the address of the proxy that leads to them."""
    for host, pages in sites().items():
        port = web.site(host, {f"http://{host}{path}": page for path, page in pages.items()}).port
    return f"http://127.0.0.1:{port}"


def make(checkout, home):
    web = Web(home / "hosts")
    variables = {
        "http_proxy": serve(web),
        "no_proxy": "127.0.0.1",
        "PATH": f"{checkout}/.venv/bin:{os.environ['PATH']}",
    }
    variables |= {"KUHCRAWL_HOME": str(home), "KUHCRAWL_HOSTS_FILE": str(web.hosts_file), "KUHCRAWL_DELAY": "0"}
    variables |= {"SCRAPY_SETTINGS_MODULE": "kuhcrawl.settings"}
    place = {"cwd": home, "env": os.environ | variables}
    for name, text in FILES.items():
        (home / name).write_text(text)
    try:
        subprocess.run(["sh", "-exc", COMMANDS], check=True, **place)
        worker = subprocess.Popen([*shlex.split(UNFINISHED), "-s", "KUHCRAWL_DELAY=1"], **place)
        until(lambda: len(web.sites["farm.example"].hits) > 5)
        worker.kill()
        worker.wait()
        subprocess.run(["kuhcrawl", "backup", BACKUP], check=True, **place)
    finally:
        subprocess.run(["kuhcrawl", "services", "stop"], check=True, **place)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(sys.argv[1]).absolute(), Path(scratch))
