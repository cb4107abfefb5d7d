"""The bucket store that every search stands on: key → ids."""
