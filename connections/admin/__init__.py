"""The parts of the console that the admin of every app builds on."""
