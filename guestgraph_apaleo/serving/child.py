"""The main module of each process that `serve` starts: `web SOCKET_FD` or `cluster`."""

import os
import signal
import sys
from threading import Thread

import django


def die_with_serve() -> None:
    """Standard input closes when `serve` is gone, even after kill -9."""
    lifeline = os.dup(0)

    def wait() -> None:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    def watch() -> None:
        Thread(target=wait, daemon=True).start()

    watch()
    # Each fork watches too, since this process may be killed along with `serve`.
    os.register_at_fork(after_in_child=watch)


def main(role: str, socket_fd: str = "") -> None:
    die_with_serve()
    django.setup()
    if role == "web":
        from guestgraph_apaleo.serving.web_server import WebServer

        WebServer(int(socket_fd)).run()
    else:
        from django_q.cluster import Cluster

        # Loaded before the fork, so that the cluster's processes share it.
        from guestgraph_apaleo.serving import jobs  # noqa: F401
        from guestgraph_apaleo.serving.broker import PatientBroker

        cluster = Cluster(PatientBroker())
        cluster.start()
        # This process then ends with the sentinel, and `serve` notices.
        cluster.sentinel.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
