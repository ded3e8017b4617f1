"""The search site, its API, the ping receivers and the console. Never imports Scrapy."""
