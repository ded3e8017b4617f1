"""The names that a section of a manual defines, such as `os.path.join`."""

import re

from kuhcrawl.model.extracted import Section

_CODE = re.compile(r"[._]|[^\W_][A-Z]")
_ANCHORED = re.compile(r"(?:\w+-)*([\w.]+)")  # A kind may stand before the name: `module-os.path`.


def is_code(name: str) -> bool:
    """Whether a name cannot be an ordinary word: `os.path`, `lru_cache`, `KeyError`, `DEBUG`."""
    return bool(_CODE.search(name))


def defined_by(section: Section) -> list[str]:
    """The name in its anchor if the heading repeats its end, and then the shorter ways to write it.

    >>> defined_by({"title": "join(a, b)", "anchor": "os.path.join", "offset": 0})
    ['os.path.join', 'path.join', 'join']
    """
    anchored = _ANCHORED.fullmatch(section["anchor"] or "")
    if not anchored or not is_code(anchored[1]):
        return []
    segments = anchored[1].split(".")
    if not segments[-1] or segments[-1].isdigit() or segments[-1] not in section["title"]:
        return []
    return list(dict.fromkeys([anchored[1], ".".join(segments[-2:]), segments[-1]]))
