"""The spam filter: its shingles, its score and its file."""
