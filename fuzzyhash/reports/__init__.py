"""The report of a run: its JSON form, its page, and the quarantine that acts on it."""
