"""`python -m k2n` is the `k2n` command."""

from k2n.cli import main

main()
