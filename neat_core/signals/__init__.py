"""From samples in time to windows and their features."""
