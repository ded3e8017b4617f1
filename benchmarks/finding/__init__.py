"""The documents, questions and measures that the search benchmarks share."""
