"""Genomes as flat arrays, and the edits that keep their invariants."""
