"""The stand-in for Apaleo, and the made-up accounts that it serves."""
