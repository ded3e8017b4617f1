"""A search engine of your own. docs/architecture.md is the map of this package."""

import os
import warnings

__version__ = "0.1.0"

# Importing pymongo makes `cryptography` print this on every command; nothing a user can act on.
warnings.filterwarnings("ignore", message="DSA is deprecated")
# These libraries report to their makers unless they are told otherwise before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
