"""Who wrote a page, and when."""

from datetime import datetime

from kuhcrawl.extract.head import Meta
from kuhcrawl.extract.listing import read_date
from kuhcrawl.extract.structured import texts
from kuhcrawl.model import Document


def read_author(meta: Meta, subjects: list[Document]) -> str | None:
    names = [name for item in subjects for name in texts(item.get("author"))] + meta.all("author", "bk.autor")
    return names[0] if names else None


def read_published(meta: Meta, subjects: list[Document]) -> datetime | None:
    written = meta.all("article:published_time", "date") + [t for i in subjects for t in texts(i.get("datePublished"))]
    return next(filter(None, map(read_date, written)), None)
