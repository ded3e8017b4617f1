"""Measurements beside peers, as ratios from one run. docs/performance.md has the figures.

Each module here is run by `python -m benchmarks.NAME`, but for `common`. The folders hold what they share with each other
and with the tests.
"""
