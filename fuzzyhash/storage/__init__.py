"""Files that outlive a crash and can be shared: SQLite databases, atomic writes and locks."""
