"""The spiders. Each says what to fetch; `kuhcrawl.crawl` does the rest."""
