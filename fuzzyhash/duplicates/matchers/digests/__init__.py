"""Matching by the distance between digests."""
