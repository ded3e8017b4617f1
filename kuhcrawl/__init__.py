"""A search engine of your own. docs/architecture.md is the map of this package."""

import warnings

__version__ = "0.1.0"

# Importing pymongo makes `cryptography` print this on every command; nothing a user can act on.
warnings.filterwarnings("ignore", message="DSA is deprecated")
