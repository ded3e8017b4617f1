"""Each setting is declared once, in `Config`. The manual's table is held to that."""

import re

import pytest

from kuhcrawl import config
from kuhcrawl.errors import BadInput
from tests.commands import ROOT


def written(default):
    if isinstance(default, str | tuple):
        return f"`{default}`" if default else "unset"
    if isinstance(default, int | float):
        return f"{default // config.MIB} MiB" if default >= config.MIB else f"{default:g}"
    return "the user's data folder"


def row(name):
    declared = config.SETTINGS[name]
    return f"| `{name.upper()}` | {written(declared.default)} | {declared.meaning} |"


def test_the_manual_has_a_row_for_each_setting_as_it_is_declared():
    rows = re.findall(r"^\| `[A-Z_]+` \|.*\|.*\|$", (ROOT / "docs" / "settings.md").read_text(), re.MULTILINE)
    assert [line for line in rows if not line.startswith("| `KUHCRAWL_`")] == list(map(row, config.SETTINGS))


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [
        ("PORT", "80800", "from 0 to 65535"),
        ("COLOUR", "green", "such as #1f6f54"),
        ("FIELDS", "level,a b", "names of up to 40 letters"),
        ("PICTURES", "maybe", "1 or 0"),
    ],
)
def test_a_value_outside_its_bounds_is_refused_with_the_remedy(name, value, remedy):
    with pytest.raises(BadInput, match=f"KUHCRAWL_{name} must be .*{remedy}"):
        config.load({f"KUHCRAWL_{name}": value})
