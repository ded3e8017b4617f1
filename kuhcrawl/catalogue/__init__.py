"""Partner sources, the review of their deliveries, and the topic tree."""
