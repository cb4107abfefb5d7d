"""The bucket store that every search stands on: key → ids.

It has three forms. `SortedStore` is built at once and can be memory-mapped, `GrowingStore` takes
one id at a time in memory, and `SqliteStore` lies in a file that changes. An id is a number below
2³² − 1; what it stands for is the caller's business. keys.py says what a key is.
"""
