"""The console's lists and pages for this app's models. Importing a module registers it."""

from sync.admin import contacts, left, objects, runs, splits

__all__ = ["contacts", "left", "objects", "runs", "splits"]
