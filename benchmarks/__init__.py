"""Measurements beside peers, as ratios from one run. docs/performance.md has the figures."""
