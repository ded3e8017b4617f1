"""Queues, leases and politeness clocks. The only package that talks to Redis."""
