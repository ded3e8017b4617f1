import pytest

from kuhcrawl import config
from kuhcrawl.cli.operation.init import PURPOSES


@pytest.mark.parametrize("purpose", PURPOSES)
def test_init_writes_settings_that_load_and_never_overwrites_them(cli, purpose):
    assert "kuhcrawl up" in cli("init", purpose).stdout
    settings = config.load()
    assert (config.unknown_keys(settings), settings.child_safe) == ([], purpose == "children")

    settings.file.write_text("delay = 2\n")
    assert "stays as it is" in cli("init", purpose, check=False).stderr
    assert settings.file.read_text() == "delay = 2\n"
