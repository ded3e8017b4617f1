"""A form saves only what its editor has changed, and a form that is refused keeps what was typed.

Beside each field that shows a stored value, a form carries that value once more, in the hidden field `was_NAME`. With
the value that is stored when the form arrives, there are three versions to compare.
"""

from collections.abc import Mapping
from typing import NamedTuple

from starlette.datastructures import FormData

from kuhcrawl.errors import EditorError
from kuhcrawl.terminal import plain
from kuhcrawl.web.guard import MAX_KEPT_BYTES

SHOWN = "was_"
_SECRET = ("csrf", "code", "password")
_MAX_QUOTED = 200


def text(form: FormData, name: str) -> str:
    value = form.get(name)
    return value if isinstance(value, str) else ""


def as_text(value: object) -> str:
    """A value as a field holds it. A list has an item a line, and a ticked box sends "on"."""
    if value is None or isinstance(value, bool):
        return "on" if value else ""
    lines = value if isinstance(value, list) else plain(value).splitlines()
    return "\n".join(plain(line).strip() for line in lines if line.strip())


def edited(form: FormData, stored: Mapping[str, object]) -> FormData:
    """Those of the `stored` fields that the editor has changed. It refuses one that somebody else has changed too.

    Lists never clash: the lines that the editor has added and removed are applied to the list as it is now.
    """
    changed = {}
    for name, value in stored.items():
        if name not in form and SHOWN + name not in form:
            continue
        typed, saved = as_text(text(form, name)), as_text(value)
        shown = as_text(text(form, SHOWN + name)) if SHOWN + name in form else saved
        if typed in (shown, saved):
            continue
        if saved != shown and not isinstance(value, list):
            raise EditorError(
                "Somebody else has saved “%(saved)s” meanwhile, where you have typed “%(typed)s”. Nothing was changed. "
                "Save again to replace their version with yours.",
                saved=saved[:_MAX_QUOTED],
                typed=typed[:_MAX_QUOTED],
            )
        changed[name] = typed if saved == shown else _merged(shown, typed, saved)
    return FormData(changed)


def check_shown(form: FormData, stored: Mapping[str, object]) -> None:
    """Refuse a button if what it acts on is no longer as its page showed it."""
    for name, value in stored.items():
        if SHOWN + name in form and as_text(text(form, SHOWN + name)) != as_text(value):
            raise EditorError("This has changed since you opened the page, so nothing was done. Here is how it is now.")


def typing(form: FormData) -> dict[str, str]:
    """What is kept of a form that was not saved."""
    return {name: text(form, name)[:MAX_KEPT_BYTES] for name in form if name.isidentifier() and name not in _SECRET}


class StoredField(NamedTuple):
    text: str
    shown: str  # For `was_NAME`.
    clashes: bool = False  # The stored value has changed under the editor's typing.


class Refill:
    """Puts the typing back into the one form of a page that it came from."""

    def __init__(self, typed: Mapping[str, str]) -> None:
        self._kept = typed
        self._typed: Mapping[str, str] = {}

    def begin(self, hidden: Mapping[str, object]) -> None:
        """A form is known by its hidden fields."""
        is_same = all(as_text(self._kept.get(name)) == as_text(value) for name, value in hidden.items())
        self._typed = self._kept if is_same else {}

    def end(self) -> None:
        self._typed = {}

    def text(self, name: str, value: object) -> str:
        return self._typed.get(name, "") if self._typed else as_text(value)

    def stored(self, name: str, value: object) -> StoredField:
        """A field that the editor has not touched shows what is stored now."""
        saved = as_text(value)
        typed, shown = as_text(self._typed.get(name)), as_text(self._typed.get(SHOWN + name))
        if typed in (shown, saved):
            return StoredField(saved, saved)
        if isinstance(value, list):
            return StoredField(_merged(shown, typed, saved), saved)
        return StoredField(typed, saved, clashes=saved != shown)


def _merged(shown: str, typed: str, saved: str) -> str:
    before, after = set(shown.splitlines()), typed.splitlines()
    removed = before.difference(after)
    kept = [line for line in saved.splitlines() if line not in removed]
    return "\n".join(dict.fromkeys([*kept, *(line for line in after if line not in before)]))
