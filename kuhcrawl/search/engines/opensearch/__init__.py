"""OpenSearch, the engine for a cluster."""
