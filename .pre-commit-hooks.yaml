- id: fuzzyhash
  name: no new near-duplicates
  description: Fail if a changed file nearly duplicates another file of the repository.
  entry: fuzzyhash dedupe --fail-on-duplicates --gitignore --against .
  language: python
  exclude: (?i)\.np[yz]$ # a lone file of vectors would be searched row by row
  require_serial: true
