"""The sites that benchmarks and tests crawl, all on loopback."""
