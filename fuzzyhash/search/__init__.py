"""Searching digests: `Index`, and the spam filter."""

from fuzzyhash.cpu import prefer_fastest_build

prefer_fastest_build(__path__)
