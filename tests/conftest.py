"""Real servers, an empty database for each test, and the real commands."""

import gc
import os
import signal
import subprocess
from contextlib import closing
from pathlib import Path

import hypothesis
import pytest
import urllib3

from benchmarks.servers.opensearch_nodes import OpenSearchNodes
from kuhcrawl import config as configuration
from kuhcrawl.services import LocalServers
from kuhcrawl.store import open_store
from tests.commands import ROOT, run_module, start_module
from tests.emptying import Emptier
from tests.loopback import Web

pytest_plugins = ["tests.zoo"]

CORPUS = Path(os.environ.get("KUHCRAWL_CORPUS", ROOT.parent / "shared" / "corpus")).absolute()
ON_BOTH_ENGINES = (
    "tests/web/site/test_doors.py",
    "tests/search/",
    "tests/moderation/",
    "tests/catalogue/test_review.py",
)

# The tests start hundreds of processes, and without cached bytecode each would compile the project anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# A shell's background job ignores Ctrl+C, and the processes that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[hypothesis.HealthCheck.too_slow]
)
hypothesis.settings.load_profile("seeded")


def pytest_collection_finish():
    """The modules, word lists and models stay to the end, so the garbage collector need not walk them often."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)


@pytest.fixture(scope="session")
def corpus():
    if not CORPUS.is_dir():
        pytest.skip(f"no test corpus at {CORPUS}; set KUHCRAWL_CORPUS")
    return CORPUS


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    local = LocalServers(tmp_path_factory.mktemp("servers"))
    try:
        addresses = local.start()
        open_store(configuration.Config(home=local.home)).close()
        yield addresses
    finally:
        local.stop()


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path):
    """No test sees the developer's settings or data, and no name is looked up in DNS."""
    for name in list(os.environ):
        if name.startswith("KUHCRAWL_") or name.lower() in ("http_proxy", "https_proxy", "no_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("KUHCRAWL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KUHCRAWL_DELAY", "0")
    monkeypatch.setenv("KUHCRAWL_HOSTS_FILE", str(tmp_path / "hosts"))
    (tmp_path / "hosts").write_text("127.255.255.254 *\n")


@pytest.fixture
def web(tmp_path):
    """Add its sites before the crawl starts. Any other name leads to a loopback address where nothing listens."""
    web = Web(tmp_path / "hosts")
    yield web
    web.close()


def pytest_generate_tests(metafunc):
    """The tests of searching run against both engines. Those against OpenSearch are slow, and share one node."""
    on_opensearch = pytest.param("opensearch", marks=[pytest.mark.slow, pytest.mark.xdist_group("opensearch")])
    test = metafunc.definition
    if test.get_closest_marker("only_opensearch"):
        metafunc.parametrize("search_engine", [on_opensearch], indirect=True)
    elif "store" in metafunc.fixturenames and test.nodeid.startswith(ON_BOTH_ENGINES):
        is_particular = test.get_closest_marker("only_meilisearch")
        metafunc.parametrize(
            "search_engine", ["meilisearch", *([] if is_particular else [on_opensearch])], indirect=True
        )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test in a browser is slow, but for the one that keeps the default suite from having none."""
    for test in items:
        if "chromium" in test.fixturenames and not test.get_closest_marker("quick_browser"):
            test.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def opensearch():
    with OpenSearchNodes() as nodes:
        yield nodes


@pytest.fixture
def search_engine(request, monkeypatch, _own_settings):
    """On OpenSearch each index has two shards, so that every count and every order is a merged one."""
    if getattr(request, "param", None) == "opensearch":
        url = request.getfixturevalue("opensearch").url
        assert urllib3.request("DELETE", f"{url}/*", timeout=60).status == 200
        for name, value in {"URL": url, "SHARDS": "2", "REPLICAS": "0"}.items():
            monkeypatch.setenv(f"KUHCRAWL_OPENSEARCH_{name}", value)


@pytest.fixture(scope="session")
def _emptier(servers):
    with closing(Emptier(servers)) as emptier:
        yield emptier


@pytest.fixture
def store(servers, search_engine, _emptier, monkeypatch):
    """Empty servers, also for the commands that the test runs. `dataclasses.replace` gives it other settings."""
    for name in ("mongo_uri", "redis_url", "meili_url", "meili_key"):
        monkeypatch.setenv(f"KUHCRAWL_{name.upper()}", getattr(servers, name))
    _emptier.empty()
    store = open_store(configuration.load())
    yield store
    store.close()


def _run(command, check, env, typed=""):
    done = run_module(command, env or {}, typed)
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def crawl_command(spider, *options, **arguments):
    return ["scrapy", "crawl", spider, *options, *(f"-a{name}={value}" for name, value in arguments.items())]


@pytest.fixture
def cli():
    """`cli("search", "word", "--json")` runs kuhcrawl. Ask for `store` too, unless the command needs no server."""
    return lambda *arguments, check=True, env=None, input="": _run(["kuhcrawl", *arguments], check, env, input)


@pytest.fixture
def crawl(store):
    """`crawl("drill", "-s", "NAME=1", seed=url)` runs a spider to its end."""

    def run(spider, *options, check=True, env=None, **arguments):
        return _run(crawl_command(spider, *options, **arguments), check, env)

    return run


@pytest.fixture
def spawn(tmp_path):
    """`spawn("kuhcrawl", "serve")` starts a module in the background; its output is in the file `.log`."""
    children = []

    def start(*command, env=None, fork=True):
        log = tmp_path / f"process-{len(children)}.log"
        child = start_module(command, env or {}, log, log, fork=fork)
        child.log = log
        children.append(child)
        return child

    yield start
    for child in children:
        child.terminate()
    for child in children:
        try:
            child.wait(20)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
