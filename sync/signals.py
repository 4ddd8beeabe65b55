"""How this app tells `deliveries` about objects."""

from django.dispatch import Signal

objects_settled = Signal()
"""Objects that were announced need no further read. Comes with `connection` and `pks`."""
objects_retried = Signal()
"""An operator wants an attempt now. Comes with the names of the `connections`."""
