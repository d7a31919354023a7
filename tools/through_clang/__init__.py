"""Random C and C++ through clang, judged by the host's results. See docs/internals/testing.md."""
