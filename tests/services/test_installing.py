"""`run`, and the extras that it adds."""

import os
import shutil
import subprocess

import pytest

from kuhcrawl.errors import BadInput
from kuhcrawl.services import extras, installing
from tests.conftest import ROOT


def test_uv_looks_for_packages_where_pip_would():
    listed = r"""
:env:.cert='/etc/ca.pem'
:env:.no-index='1'
download.index-url='https://other.example/simple'
global.cert='/old.pem'
global.extra-index-url='\nhttps://a.example/simple\nhttps://me:p=w@b.example/simple'
global.find-links='/wheels /more'
global.index-url='https://old.example/simple'
install.index-url='https://mirror.example/simple'
"""
    options, variables = installing.for_uv(installing.pip_settings(listed))
    assert "--no-index" in options
    assert variables == {
        "SSL_CERT_FILE": "/etc/ca.pem",
        "UV_EXTRA_INDEX_URL": "https://a.example/simple https://me:p=w@b.example/simple",
        "UV_FIND_LINKS": "/wheels,/more",
        "UV_INDEX_URL": "https://mirror.example/simple",
    }
    assert installing.for_uv({}) == (options[:-1], {})


def test_outside_a_clone_a_missing_extra_gives_the_command(monkeypatch):
    monkeypatch.setattr("sys.prefix", "/opt/kuhcrawl")
    monkeypatch.setitem(extras.MODULES, "telepathy", ("no_such_module",))
    with pytest.raises(BadInput, match=r"pip install '\.\[telepathy\]'"):
        extras.require("telepathy")


@pytest.mark.slow
def test_a_fresh_clone_gets_its_packages_and_an_extra_at_its_first_use(tmp_path):
    clone = tmp_path / "my clone"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests", "docs"))
    path = os.pathsep.join(folder for folder in os.get_exec_path() if not folder.startswith(str(ROOT)))

    def run(*command, check=True):
        variables = os.environ | {"PATH": path}
        return subprocess.run([clone / "run", *command], env=variables, cwd=tmp_path, capture_output=True, check=check)

    first = run("kuhcrawl", "--version")
    assert first.stdout.startswith(b"kuhcrawl, version")
    assert b"Traceback" not in first.stderr
    assert b"Trying pip" not in first.stderr
    assert b"No module named 'opensearchpy'" in run("python", "-c", "import opensearchpy", check=False).stderr
    needing = "from kuhcrawl.services import extras; extras.require('opensearch'); import opensearchpy"
    assert b"Installing the opensearch extra" in run("python", "-c", needing).stderr
    assert not run("python", "-c", needing).stderr
    assert str(clone) in run("pip", "--version").stdout.decode()
