"""The algorithm's settings: their schema, the presets, and the messages for a bad value."""
