"""Text and bytes in, shingle hashes out."""

from fuzzyhash.cpu import prefer_fastest_build

prefer_fastest_build(__path__)
