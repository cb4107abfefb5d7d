"""`Digest`, and a module for each algorithm."""

from fuzzyhash.cpu import prefer_fastest_build

prefer_fastest_build(__path__)
