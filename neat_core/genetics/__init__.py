"""The operators of NEAT, compiled, on populations held as flat arrays."""
