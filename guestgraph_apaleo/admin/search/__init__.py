"""The search field: an id, an email or a phone, across the connections that a user can see."""
