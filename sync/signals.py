"""This app cannot import `deliveries`, so it tells it about objects by signals."""

from django.dispatch import Signal

objects_settled = Signal()
"""Objects that were announced need no further read. Comes with `connection` and `pks`."""
objects_retried = Signal()
"""An operator wants an attempt now. Comes with the names of the `connections`."""
deliveries_wanted = Signal()
"""Each object that a `connection`'s new deliveries name must be marked for reading now."""
