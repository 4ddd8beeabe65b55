"""The one path to the engine: claim, send, record."""
