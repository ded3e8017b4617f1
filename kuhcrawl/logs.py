"""Log lines: plain or JSON, without secrets, in files of bounded size."""

import logging
import os
import re
from contextlib import suppress
from datetime import UTC, datetime

from kuhcrawl.config import Config
from kuhcrawl.terminal import plain, to_json

_SECRETS = (
    re.compile(r"(://[^\s/:@]{0,256}:)[^\s/]{1,512}(?=@)"),
    re.compile(r"((?:key|token|secret|password|signature)=)[^\s&'\"]+", re.IGNORECASE),
    re.compile(r"(_(?:KEY|PASSWORD|SECRET)['\"]: ['\"])[^'\"]+"),  # Scrapy prints its settings as a dict.
    re.compile(r"(\b(?:Bearer|Basic) )[\w+/=.-]{12,}"),
)


def mask(text: str) -> str:
    """`text` without the passwords, keys and tokens in its URLs, headers and settings."""
    for pattern in _SECRETS:
        text = pattern.sub(r"\1***", text)
    return text


class _Formatter(logging.Formatter):
    def __init__(self, inner: logging.Formatter, as_json: bool) -> None:
        super().__init__()
        self._inner, self._as_json = inner, as_json

    def format(self, record: logging.LogRecord) -> str:
        if not self._as_json:
            return plain(mask(self._inner.format(record)))
        time = datetime.fromtimestamp(record.created, UTC)
        line = {"time": time, "level": record.levelname, "logger": record.name, "process": record.process}
        return to_json({**line, "message": mask(super().format(record))})


def configure(config: Config) -> None:
    """Have the root logger's handlers mask secrets and, if so set, write JSON. Without any, log to standard error."""
    root = logging.getLogger()
    if not root.handlers:
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
        logging.getLogger("kuhcrawl").setLevel(logging.INFO)
    for handler in root.handlers:
        if not isinstance(handler.formatter, _Formatter):
            handler.setFormatter(_Formatter(handler.formatter or logging.Formatter(), config.log_json))
    trim(config)


def trim(config: Config) -> int:
    """Cut each log in the home folder that is over the cap down to its newest half. Returns the bytes freed.

    The servers keep their files open for appending, so a file is cut in place rather than renamed.
    """
    freed, cap = 0, config.max_log_bytes
    for path in (config.home / "logs").glob("*.log"):
        with suppress(OSError), path.open("r+b") as file:
            size = file.seek(0, os.SEEK_END)
            if 0 < cap < size:
                file.seek(size - cap // 2)
                newest = file.read(cap // 2).partition(b"\n")[2]
                file.seek(0)
                file.write(newest)
                file.truncate()
                freed += size - len(newest)
    return freed
