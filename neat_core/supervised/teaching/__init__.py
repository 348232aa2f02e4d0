"""How the populations of a run's folds, with a linear model and a forest each, teach its final network."""
