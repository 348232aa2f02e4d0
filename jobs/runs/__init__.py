"""A run: its folder, the driver that fills it, and what the user is shown of it."""
