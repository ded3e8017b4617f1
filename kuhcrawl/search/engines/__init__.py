"""The search engines, each behind the interface in `engine.py`. Only these modules know their syntax."""
