"""Compiled arithmetic: networks run forward and backward on 64 rows at a time."""
