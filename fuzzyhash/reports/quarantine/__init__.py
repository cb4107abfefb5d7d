"""Move the duplicates of a report aside, and back: `operations` has `apply` and `undo`."""
