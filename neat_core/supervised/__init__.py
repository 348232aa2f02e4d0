"""Learning from a table: preparation, the search with backpropagation, and finishing."""
