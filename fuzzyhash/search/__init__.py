"""Searching digests: `Index`, and the spam filter."""
