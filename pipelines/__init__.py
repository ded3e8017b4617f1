"""What happens to each visit, in the order of `kuhcrawl.settings.ITEM_PIPELINES`."""
