#!/usr/bin/env python
"""The `guestgraph-apaleo` command, for a checkout."""

from guestgraph_apaleo.cli import main

if __name__ == "__main__":
    main()
