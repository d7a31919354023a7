"""A differential fuzzer: random kernels run on the host and, compiled by Comber, on the emulator."""
