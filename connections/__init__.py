"""Connections: the file, the row, the Apaleo and engine clients, and the subscription."""
