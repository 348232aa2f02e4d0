"""`python -m jobs` is the command line, for where the `neat-cluster` script is not on the path."""

from jobs.cli import main

main()
