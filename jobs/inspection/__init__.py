"""Showing what would be read, and guessing the settings that a layout needs."""
