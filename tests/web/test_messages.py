from collections import defaultdict
from io import BytesIO
from pathlib import Path

from babel.messages.extract import extract_python
from babel.messages.pofile import read_po
from jinja2.ext import babel_extract

import kuhcrawl
from kuhcrawl.moderation import wording
from kuhcrawl.moderation.explain import SENTENCES
from kuhcrawl.policy.reasons import REASONS

PACKAGE = Path(kuhcrawl.__file__).parent


def template_messages(templates):
    options = {"extensions": "jinja2.ext.do", "newstyle_gettext": "true", "silent": "false"}
    for template in sorted(file for file in templates if file.is_file()):
        for _, function, message, _ in babel_extract(BytesIO(template.read_bytes()), ("_", "ngettext"), (), options):
            texts = (message,) if isinstance(message, str) or not message else tuple(filter(None, message))
            if texts and texts[0]:
                yield texts if function == "ngettext" else texts[0]


def error_messages():
    for module in sorted(PACKAGE.rglob("*.py")):
        if b"EditorError(" in (source := module.read_bytes()):
            for _, _, message, _ in extract_python(BytesIO(source), ("EditorError",), (), {}):
                if sentence := message[0] if isinstance(message, tuple) else message:
                    yield sentence


def used_messages():
    templates = (PACKAGE / "web/templates").rglob("*")
    worded = {*wording.ACTIONS.values(), *wording.FIELDS.values(), *wording.SCOPES.values()}
    worded |= set(wording.CAVEATS.values())
    return {*template_messages(templates), *error_messages(), *worded}


def test_each_language_translates_exactly_the_messages_in_use():
    translations = defaultdict(dict)
    for file in (PACKAGE / "web/messages").iterdir():
        catalogue = read_po(BytesIO(file.read_bytes()), abort_invalid=True)
        assert [(entry.id, errors) for entry, errors in catalogue.check()] == []  # The same placeholders.
        known = translations[file.name.partition(".")[0]]
        for entry in catalogue:
            if entry.id and entry.string and not entry.context:
                assert known.setdefault(entry.id, entry.string) == entry.string, "Two files translate it differently."
    used = used_messages()
    assert len(used) > 200
    for known in translations.values():
        assert set(known) == used


def test_the_console_has_its_own_words_for_every_reason_and_finding():
    """The commands' sentences are English and name commands, which editors do not have."""
    templates = PACKAGE / "web/templates/console"
    worded = (templates / "words.html").read_text()
    for file in (PACKAGE / "web/messages").glob("de.*"):
        worded += "".join(f'"{entry.id}":' for entry in read_po(BytesIO(file.read_bytes())) if entry.context)
    assert [reason for reason in REASONS if f'"{reason}":' not in worded] == []
    assert [code for code in SENTENCES if f'"{code}":' not in (templates / "explain.html").read_text()] == []
    assert [message for message in used_messages() if "`" in message] == []
