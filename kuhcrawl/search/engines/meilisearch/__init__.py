"""Meilisearch, the engine that kuhcrawl installs."""
