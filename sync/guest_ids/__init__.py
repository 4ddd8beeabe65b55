"""The guest ids that the engine answered."""
