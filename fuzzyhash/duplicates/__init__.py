"""The stages of dedupe, its groups and reports, and the quarantine."""
