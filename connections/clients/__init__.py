"""The calls to Apaleo and to the engine."""
