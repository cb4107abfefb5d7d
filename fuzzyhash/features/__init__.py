"""Text and bytes in, shingle hashes out."""
