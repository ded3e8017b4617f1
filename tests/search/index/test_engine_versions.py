"""What a server says of itself."""

import json

import pytest

from kuhcrawl.config import Config
from kuhcrawl.errors import Unreachable
from kuhcrawl.search.engines.opensearch.engine import OpenSearch
from tests.loopback import Reply

TAGLINE = "The OpenSearch Project: https://opensearch.org/"


def version(web, **about):
    site = web.site("127.0.0.1", {"/": Reply(json.dumps(about), headers={"Content-Type": "application/json"})})
    return OpenSearch(Config(opensearch_url=site.url(""))).version()


def test_opensearch_is_known_in_compatibility_mode_too_and_elasticsearch_is_refused(web):
    assert version(web, version={"distribution": "opensearch", "number": "3.5.0"}, tagline=TAGLINE) == "3.5.0"
    assert version(web, version={"number": "7.10.2"}, tagline=TAGLINE) == ""
    with pytest.raises(Unreachable, match="is not OpenSearch"):
        version(web, version={"number": "7.10.2"}, tagline="You Know, for Search")
