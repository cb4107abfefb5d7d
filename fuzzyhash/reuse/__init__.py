"""Text reuse: passages of words or bytes that stand in several documents.

The package cannot be named `passages`, which is the public function.
"""

from fuzzyhash.cpu import prefer_fastest_build

prefer_fastest_build(__path__)
