"""`serve`: the processes, the sweep that finds due work, and the jobs that do it."""
