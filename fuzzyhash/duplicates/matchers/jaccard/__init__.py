"""Matching by the true Jaccard similarity, or containment, of shingle sets."""
