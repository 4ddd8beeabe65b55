"""Pure functions: from Apaleo's documents to versions, and on to the engine's records."""
