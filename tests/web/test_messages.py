from importlib.resources import files
from io import BytesIO

from babel.messages.pofile import read_po
from jinja2.ext import babel_extract

WEB = files("kuhcrawl.web")


def used_messages():
    options = {"extensions": "jinja2.ext.do", "newstyle_gettext": "true", "silent": "false"}
    templates = [*(WEB / "templates").iterdir(), *(WEB / "templates/console").iterdir()]
    for template in sorted(file for file in templates if file.is_file()):
        for _, function, message, _ in babel_extract(BytesIO(template.read_bytes()), ("_", "ngettext"), (), options):
            texts = (message,) if isinstance(message, str) else tuple(filter(None, message))
            yield texts if function == "ngettext" else texts[0]


def test_each_catalogue_translates_exactly_the_messages_in_use():
    used = set(used_messages())
    assert len(used) > 200
    for file in (WEB / "messages").iterdir():
        catalogue = read_po(BytesIO(file.read_bytes()), abort_invalid=True)
        translated = {entry.id for entry in catalogue if entry.id and entry.string and not entry.context}
        assert translated == used
        assert [(entry.id, errors) for entry, errors in catalogue.check()] == []  # The same placeholders.
