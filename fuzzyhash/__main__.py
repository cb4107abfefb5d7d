from fuzzyhash.cli.main import main

main()
