"""The stand-in for the GuestGraph engine."""
