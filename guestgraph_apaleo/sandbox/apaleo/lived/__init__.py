"""Stays with a life: each is booked, completed at check-in, and edited once more."""
