"""The text inside a format: a module for each format, and extract.py to choose among them."""
