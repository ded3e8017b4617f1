"""The passages of a result that the model reads: its beginning, and a few more that are spread over a long text."""

from kuhcrawl.model.search import Description
from kuhcrawl.model.vectors import MAX_PASSAGES
from kuhcrawl.search.results.snippets import beneath
from kuhcrawl.store.facts import StoredText

LENGTH = 900  # About 220 tokens.
SHORTEST_REST = 300  # A shorter end is not worth a vector.
FIELDS = ("id", "key", "url", "title", "description", "text_in", "corrected", "topics", "tags")  # Those that are read.


def passages_of(document: Description, stored: StoredText) -> dict[int, str]:
    """Each by where it starts in the text. A passage often calls its subject only "it", so the title comes first."""
    title, description, text = document["title"], document["description"], stored.text
    if "text_in" not in document:  # A listing is found by the partner's words alone.
        opening = [description, ", ".join([*document.get("tags", ()), *document.get("topics", ())])]
    else:
        is_told = document.get("corrected") or len(text) < LENGTH / 2
        opening = [description if is_told and description[:200] not in text else "", beneath(title, text[:LENGTH])]
    parts = {0: opening} | {start: [text[start : start + LENGTH]] for start in _further_starts(stored)}
    joined = {start: "\n".join(filter(None, [title, *lines])) for start, lines in parts.items()}
    return {start: passage for start, passage in joined.items() if passage}


def _further_starts(stored: StoredText) -> list[int]:
    """The rest of the text is divided evenly. Each part is read from a heading near its start, or else from a line."""
    rest = len(stored.text) - LENGTH
    count = min(MAX_PASSAGES - 1, (rest + LENGTH - SHORTEST_REST) // LENGTH)
    starts = []
    for number in range(count):
        aim, reach = LENGTH + number * rest // count, rest // count // 3
        heading = min((part["offset"] for part in stored.sections), key=lambda at: abs(at - aim), default=0)
        line = stored.text.find("\n", aim - 60, aim + 100) + 1 or stored.text.find(" ", aim, aim + 100) + 1 or aim
        starts.append(heading if heading and abs(heading - aim) <= reach else line)
    return starts
