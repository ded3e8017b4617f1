"""Text for a terminal. Results go to standard output, everything else to standard error."""

import json
import re
import sys
from dataclasses import asdict, is_dataclass
from datetime import date

# Escape sequences and direction overrides in crawled text could rewrite what a terminal shows.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    """`text` without control characters, apart from tabs and line ends."""
    return _CONTROL.sub("", str(text))


def show(text: object = "") -> None:
    """Print a result."""
    print(plain(text), flush=True)


def say(text: object = "") -> None:
    """Print progress or a warning."""
    print(plain(text), file=sys.stderr, flush=True)


def to_json(value: object) -> str:
    """One line of JSON, with dates in ISO 8601 and control characters escaped."""
    line = json.dumps(value, ensure_ascii=False, default=_jsonable)
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def _jsonable(value: object) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return value.isoformat() if isinstance(value, date) else str(value)
