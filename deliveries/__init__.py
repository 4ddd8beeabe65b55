"""Apaleo's deliveries: the webhook, the stored rows, draining and retry."""
