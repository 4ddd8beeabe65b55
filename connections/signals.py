"""This app cannot import those above it, so it tells them by signals. Each has the `connection`."""

from django.dispatch import Signal

enrolled = Signal()
"""Its row is new, or its entry in the file has changed."""
events_missed = Signal()
"""Apaleo has not delivered everything. Comes with the `reason`."""
