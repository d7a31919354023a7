"""Litmus tests of the memory model, and a measure of how many faults in them the emulator finds."""
