"""A model in whole numbers, as a small chip computes it. Python and the C export read the same expressions."""
