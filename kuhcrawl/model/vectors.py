"""What search by meaning keeps."""

from typing import TypedDict

MAX_PASSAGES = 3


class VectorRecord(TypedDict):
    """The vectors of one result, one for each passage that was read."""

    _id: str  # Its key.
    model: str
    text_hash: str
    starts: list[int]  # Where each passage begins in its text.
    vectors: list[bytes]  # In little-endian float16.


class Filling(TypedDict):
    """What the vector set in Redis is made from, and how far a walk through all keys has filled it."""

    model: str
    database: str
    build: str  # Of the search index.
    after: str | None  # The last key that is done, or None once all are.
