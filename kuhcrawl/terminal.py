"""Text for a terminal. Results go to standard output, everything else to standard error."""

import json
import re
import sys
from dataclasses import asdict, is_dataclass
from datetime import date
from typing import TextIO

# Escape sequences and direction overrides in crawled text could rewrite what a terminal shows.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    """`text` without control characters, apart from tabs and line ends."""
    return _CONTROL.sub("", str(text))


def show(text: object = "") -> None:
    """Print a result."""
    _print(text, sys.stdout)


def say(text: object = "") -> None:
    """Print progress or a warning."""
    _print(text, sys.stderr)


def to_json(value: object) -> str:
    """One line of JSON, with dates in ISO 8601 and control characters escaped."""
    line = json.dumps(value, ensure_ascii="utf" not in (sys.stdout.encoding or "utf").lower(), default=_jsonable)
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def _print(text: object, stream: TextIO) -> None:
    encoding = getattr(stream, "encoding", None) or "utf-8"
    print(plain(text).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def _jsonable(value: object) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return value.isoformat() if isinstance(value, date) else str(value)
