"""`make soak`: two instances on one PostgreSQL, under steady edits and one fault after another."""
