"""Files that outlive a crash and can be shared: SQLite databases and atomic writes."""
