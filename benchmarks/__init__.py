"""`make bench`: each figure beside its target, and beside a baseline from the same run."""
