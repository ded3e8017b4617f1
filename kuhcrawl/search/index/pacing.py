"""When the resident indexer looks for changes, and when it writes them."""

import threading
import time

POLL_SECONDS = 0.1  # It looks so often while changes wait.
IDLE_SECONDS = 5.0  # Else it waits for a signal, but not every writer sends one.
STOP_SECONDS = 0.5
LONGEST_REST_SECONDS = 3.0


class Pacing:
    def __init__(self) -> None:
        self._woken = threading.Event()
        self._rested_at = 0.0

    def wake(self) -> None:
        self._woken.set()

    def may_write(self) -> bool:
        """Whether the changes that wait may have their batch now."""
        return time.monotonic() >= self._rested_at

    def rest(self, count: int, worked_seconds: float) -> None:
        """Call it after a batch of so many changes."""
        self._rested_at = time.monotonic() + _rest_seconds(worked_seconds, count)

    def wait(self, had_changes: bool, stop: threading.Event) -> None:
        """Return when it is time to look again."""
        deadline = time.monotonic() + (POLL_SECONDS if had_changes else IDLE_SECONDS)
        while not stop.is_set() and (left := deadline - time.monotonic()) > 0:
            if self._woken.wait(min(left, STOP_SECONDS)):
                break
        self._woken.clear()


def _rest_seconds(worked: float, count: int) -> float:
    """Resting lets a crawl's pages gather into fewer batches. After a lone change there is hardly any."""
    return min(worked * min(count / 4, 8), LONGEST_REST_SECONDS)
