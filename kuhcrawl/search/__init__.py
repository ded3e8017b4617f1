"""Word analysis, the indexer and queries. The only package that talks to Meilisearch."""
