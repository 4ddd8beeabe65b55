"""Full syncs, reconciliations and refreshes."""
