from pathlib import Path

from publicsuffixlist import PSLFILE, PublicSuffixList

from kuhcrawl import urls


def test_the_rules_of_one_ending_give_the_same_site_as_the_whole_list():
    whole = PublicSuffixList()
    rules = [line for line in Path(PSLFILE).read_text("utf-8").splitlines() if line and not line.startswith("//")]
    for rule in [*rules[::40], *(rule for rule in rules if rule.startswith("!"))]:
        url = urls.parse_typed("http://news.anna." + rule.lstrip("!").replace("*", "any"))
        if not urls.sites.platform(urls.site(url)):
            assert urls.site(url) == whole.privatesuffix(urls.host(url))
