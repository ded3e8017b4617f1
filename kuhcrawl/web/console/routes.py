"""The pages of the console that need a login."""

from kuhcrawl.web.console import (
    children,
    coverages,
    feeds,
    help,
    overview,
    partners,
    results,
    searches,
    sites,
    spam,
    synonyms,
    topics,
)

_MODULES = (children, coverages, feeds, help, overview, partners, results, searches, sites, spam, synonyms, topics)
ROUTERS = [module.router for module in _MODULES]
