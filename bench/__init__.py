"""Comber beside llc-22; docs/benchmarks.md gives the method."""
