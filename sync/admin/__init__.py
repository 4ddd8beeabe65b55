"""The console's lists and pages for this app's models. Importing a module registers it."""

from sync.admin import contacts, left_in_engine, objects, runs, splits

__all__ = ["contacts", "left_in_engine", "objects", "runs", "splits"]
