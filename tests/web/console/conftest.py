import pytest

from kuhcrawl.moderation import logins
from tests.web.conftest import Visitor

PASSWORD = "green meadow"


class Editor(Visitor):
    """Uses the console's forms without a browser."""

    def log_in(self, page="/admin"):
        form = self.get(page).page.css_first("form")
        csrf = form.css_first("[name=csrf]").attrs["value"]
        return self.post(form.attrs["action"], data={"csrf": csrf, "name": "editor", "password": PASSWORD})

    def submit(self, page, action, button="", files=None, **fields):
        """Fill in a form that is on `page`, press its button, and return what the next page says about it."""
        return self.open(page, action, button)(files, **fields)

    def open(self, page, action, button=""):
        """Returns a function that sends the form later, as from a tab that was left open. `last` is the last answer."""
        shown = self.get(page) if isinstance(page, str) else page
        forms = shown.page.css(f'form[action^="/admin{action}"]')
        form = next(form for form in forms if button in form.css_first("button").text())

        def send(files=None, **fields):
            data, headers = values_of(form) | fields, {"Referer": shown.url}
            self.last = self.post(form.attrs["action"], data=data, files=files, headers=headers)
            return " ".join(word for notice in self.last.page.css(".notice[role]") for word in notice.text().split())

        return send


def values_of(form):
    """What a browser sends of a form that nobody has touched."""
    fields = form.css("input:not([type=file], [type=checkbox])")
    values = {field.attrs["name"]: field.attrs.get("value") or "" for field in fields}
    values |= {box.attrs["name"]: "on" for box in form.css("input[checked]")}
    return values | {area.attrs["name"]: area.text().replace("\n", "\r\n") for area in form.css("textarea")}


@pytest.fixture
def log_in(open_site, store):
    """`log_in(child_safe=True)` serves the store with these settings, and returns an editor who is logged in."""
    logins.add(store, "editor", PASSWORD)

    def start(**settings):
        editor = Editor(open_site(**settings).base)
        editor.log_in()
        return editor

    return start
