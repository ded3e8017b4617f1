"""What the two fault drills, `benchmarks.faults` and `benchmarks.cluster`, share."""
