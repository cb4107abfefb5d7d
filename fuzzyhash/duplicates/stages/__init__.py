"""The stages that every matcher goes through."""
