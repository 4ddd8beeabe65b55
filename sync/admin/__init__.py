"""Objects, splits and runs in the console. Importing a module registers its model."""

from sync.admin import objects, runs, splits

__all__ = ["objects", "runs", "splits"]
