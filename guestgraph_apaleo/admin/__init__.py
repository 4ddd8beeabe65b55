"""The console: Django's admin site, its users, and the pages that span the apps."""
