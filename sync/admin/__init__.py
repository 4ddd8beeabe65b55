"""Objects, splits, shared contacts and runs in the console. Importing a module registers it."""

from sync.admin import contacts, objects, runs, splits

__all__ = ["contacts", "objects", "runs", "splits"]
