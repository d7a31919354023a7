"""Random programs whose functions are split between llc and Comber, with results worked out in Python."""
