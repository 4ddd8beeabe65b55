"""The operator's console: Django's admin, with pages that read across all the apps."""
