"""A trained model, its file and its drawing."""
