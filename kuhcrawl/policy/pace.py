"""How long a server is left alone after a response."""

from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

SLOW_SECONDS = 0.5  # A server that takes longer than this rests twice as long as it took.
MAX_BACKOFF_SECONDS = 60
MAX_RETRY_AFTER_SECONDS = 7 * 86400
PATIENCE_SECONDS = 300  # A run does not wait longer for a server: it leaves those URLs to a later run.
MAX_CRAWL_DELAY_SECONDS = 86400  # A host that asks for more is left alone.
# A site's delay rests its whole server for at most this long. A host that waits longer looks at its rules this often.
SHARED_DELAY_SECONDS = 5

_OVERLOADED = frozenset({408, 429, 502, 503, 504, 520, 521, 522, 523, 524})
_NO_ANSWER = frozenset({"timeout", "connection"})


@dataclass(frozen=True)
class Pace:
    """`wait_seconds` is the least rest; the shared clock doubles `delay_seconds` with each failure in a row."""

    delay_seconds: float
    wait_seconds: float
    failed: bool


def is_outage(status: int, error: str | None) -> bool:
    """The whole server is in trouble, not just one page."""
    return status in _OVERLOADED or error in _NO_ANSWER


def is_transient(status: int, error: str | None) -> bool:
    return status == 500 or error == "render_incomplete" or is_outage(status, error)


def after(delay_seconds: float, status: int, error: str | None, seconds: float, retry_after: float) -> Pace:
    slowness = min(2 * seconds, MAX_BACKOFF_SECONDS) if seconds > SLOW_SECONDS else 0
    return Pace(delay_seconds, max(delay_seconds, slowness, retry_after), is_transient(status, error))


def retry_after_seconds(header: str, now: datetime) -> float:
    """RFC 9110, 10.2.3: a number of seconds or a date."""
    try:
        if header.strip().replace(".", "", 1).isdigit():
            seconds = float(header)
        else:
            moment = parsedate_to_datetime(header)
            seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds()
    except (ValueError, OverflowError):
        return 0
    return max(0, min(seconds, MAX_RETRY_AFTER_SECONDS))
