"""How this app tells the apps above it. Each signal is sent with the `connection`."""

from django.dispatch import Signal

enrolled = Signal()
"""Its row is new, or its entry in the file has changed."""
subscription_changing = Signal()
"""A receiver may raise, to prevent the change."""
events_missed = Signal()
"""Apaleo has not delivered everything. Comes with the `reason`."""
