"""A study: many runs that share the tables and the workers, and what is concluded from them together."""
