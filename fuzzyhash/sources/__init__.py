"""Folders, files and records in; text or bytes out."""
