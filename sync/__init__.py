"""Brings Apaleo's people into the engine: mapping, submitting, walks, runs and held guest ids."""
