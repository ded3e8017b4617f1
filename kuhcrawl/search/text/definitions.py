"""The names that a section of a manual defines, such as `os.path.join`."""

import re

from kuhcrawl.model.extracted import Section

_CODE = re.compile(r"[._]|[^\W_][A-Z]")
_ANCHORED = re.compile(r"(?:\w+-)*([\w.]+)")  # A kind may stand before the name: `module-os.path`.


def is_code(name: str) -> bool:
    """Whether a name cannot be an ordinary word: `os.path`, `lru_cache`, `KeyError`, `DEBUG`."""
    return bool(_CODE.search(name))


def defined_by(section: Section) -> list[str]:
    """The name in its anchor, and the shorter ways to write it if the heading repeats its end.

    >>> defined_by({"title": "join(a, b)", "anchor": "os.path.join", "offset": 0})
    ['os.path.join', 'path.join', 'join']
    """
    anchored = _ANCHORED.fullmatch(section["anchor"] or "")
    if not anchored or not is_code(anchored[1]):
        return []
    name, segments = anchored[1], anchored[1].split(".")
    if segments[-1].isidentifier() and segments[-1] in section["title"]:
        return list(dict.fromkeys([name, ".".join(segments[-2:]), segments[-1]]))
    # The section on a module often has a heading in plain words.
    has_kind = name != section["anchor"]
    return [name] if has_kind and len(segments) > 1 and all(map(str.isidentifier, segments)) else []
