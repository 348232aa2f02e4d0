"""The one reader of users' tables."""

from jobs.tables.training import load_dataset

__all__ = ["load_dataset"]
