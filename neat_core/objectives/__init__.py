"""Evolving networks for a fitness that the user computes, without a table or backpropagation."""
