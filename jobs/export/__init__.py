"""A model as a file that runs without this package. Each format's module has `export(model, ...)`."""
