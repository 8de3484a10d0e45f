"""Times Grid beside its peers. Run it with `scripts/bench`."""
