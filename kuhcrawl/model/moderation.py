"""The records of what editors decide, of their logins, and of what waits for a decision."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict


class User(TypedDict):
    _id: str  # The name, in lower case.
    hash: NotRequired[str]  # Of the password. A user who has only tokens has none.
    reader: NotRequired[bool]  # A reader searches and reads what is private, and cannot open the console.
    added_at: datetime


class Token(TypedDict):
    _id: str  # The hash of the token.
    id: str  # The start of that hash, by which people name it.
    user: str
    added_at: datetime


class Notice(TypedDict, total=False):
    """What the next page tells an editor: either a change that was made, or an error."""

    action: str
    subject: str
    fields: dict[str, Any]
    link: str  # A console page that shows the outcome.
    entry: str  # The log entry, if the change can be undone.
    caveats: list[str]  # Sentences in the editor's language.
    unsearchable: bool  # The change is saved, and the index does not have it yet.
    error: str  # A sentence in the editor's language.
    typed: dict[str, str]  # What the refused form held.


class Session(TypedDict):
    _id: str  # The hash of the cookie.
    user: str
    reader: NotRequired[bool]
    expires: datetime
    notice: NotRequired[Notice | None]


class Undo(TypedDict):
    """How to take a change back: the name of a function in `moderation.undo.STEPS`, and its keyword arguments."""

    step: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Change:
    """Something that an editor or a command has done. `moderation.wording` has the words for its codes."""

    action: str
    subject: str = ""
    detail: str = ""  # Text that needs no translation, such as the name of a file.
    fields: dict[str, Any] = field(default_factory=dict)  # The values that were set; None for one that was removed.
    undo: Undo | None = None


class LogEntry(TypedDict):
    _id: str
    at: datetime
    user: str  # Empty for a command.
    action: str
    subject: str
    detail: str
    fields: NotRequired[dict[str, Any]]
    undo: NotRequired[Undo | None]
    undone: NotRequired[bool]


class Verdict(TypedDict):
    """Whether a page or a whole site is spam."""

    spam: bool
    site: str
    at: datetime
    samples: list[str]  # The text that the editor saw, on which the classifier is trained.


SubmissionState = Literal["waiting", "accepted", "dismissed", "blocked"]


class Submission(TypedDict):
    """A site that visitors have suggested."""

    _id: str
    url: str
    state: SubmissionState
    count: int
    at: datetime


class Edits(TypedDict, total=False):
    """What editors have corrected in one result."""

    title: str
    description: str
    topics: list[str]
    age: int
    picture: str  # The address of an image. Empty means that the result has no picture.


class Decisions(TypedDict, total=False):
    hidden: bool
    boost: float  # The factor by which the score is multiplied.
    suitable: bool  # The editors' verdict on whether it is for children.
    edits: Edits


class Ruling(Decisions, total=False):
    """What all rules that cover a result come to."""

    trusted: bool  # Its path or site is called suitable for children, which overrules the word lists but no label.


Reach = Literal["page", "path", "site"]


class ResultRule(Decisions):
    """A record of `results`: what editors have decided about a page, all under a path, or a whole site."""

    _id: str  # A page's key, the start of keys with a star after it, or the name of a site.
    reach: Reach
    url: str  # As the editor gave it.
    site: str
    changed_at: datetime


class Pin(TypedDict):
    """A result that comes first for every query that has certain words."""

    query: str  # As the editor wrote it, in lower case.
    words: list[str]  # Those of its words that a query must have, in any inflection.
    languages: list[str]  # The languages whose inflections count.
    url: str
    key: str
    title: str | None  # Only for a page that was not in the results, and is shown as a bare link.
    notice: str | None
    pinned_at: datetime


class WordList(TypedDict):
    """Words and phrases that speak against showing a page to children."""

    _id: str  # The name of the list.
    weights: list[tuple[str, int]]
    imported_at: datetime


class Distress(TypedDict, total=False):
    """A record of `distress`, whose `_id` is a language: how a child who needs help is recognised and answered."""

    phrases: str
    helpline: str


class AgeScope(TypedDict):
    pattern: str  # A part of a key, in which a star stands for anything. The empty pattern covers the whole host.
    age: int


class AgeFile(TypedDict):
    """What a host states in its `/age-de.xml`."""

    _id: str  # The host, as it stands in a key.
    scopes: list[AgeScope]  # The first that covers a page gives its minimum age.
    due_at: datetime
