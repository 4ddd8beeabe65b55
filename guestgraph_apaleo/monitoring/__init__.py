"""Status, health and metrics, all read from the database."""
