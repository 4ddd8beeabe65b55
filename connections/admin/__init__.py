"""What the admin of every app builds on. A connection's own page spans the apps, so it is above."""
