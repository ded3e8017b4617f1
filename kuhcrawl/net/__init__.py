"""One guarded HTTP request: name resolution, the private-address rule, size and time limits."""
