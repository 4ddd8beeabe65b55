"""Brings Apaleo's people into the engine: mapping, submitting, runs and held guest ids."""
