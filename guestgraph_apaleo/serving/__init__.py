"""`serve`: the supervisor, and the processes that it forks."""
