"""Measurements beside peers, as ratios from one run. docs/performance.md has the figures.

`python -m benchmarks.NAME` runs one. The folders hold what they share with each other and with the tests.
"""
