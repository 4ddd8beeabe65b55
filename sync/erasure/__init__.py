"""Erasing a guest: what the engine has of them, and keeping them out of it from then on."""
