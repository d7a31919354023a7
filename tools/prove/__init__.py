"""Proves the rules and the known-bits functions with Z3."""
