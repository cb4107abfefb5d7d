"""Matching vectors by their cosine similarity."""
