"""MongoDB, the only truth. The only package that talks to it: one module per subject, taking a `Store` first."""

from kuhcrawl.store.connection import Store, open_store, reaching_mongo

__all__ = ["Store", "open_store", "reaching_mongo"]
