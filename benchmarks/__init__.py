"""maxmargin against its peers. `make bench` runs it; docs/performance.md gives the method."""
