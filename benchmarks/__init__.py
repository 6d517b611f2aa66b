"""Our code against its peers, timed in one run. `make bench` runs them all."""
