"""The vector type that kernels compute on, how they are compiled, and random streams."""
