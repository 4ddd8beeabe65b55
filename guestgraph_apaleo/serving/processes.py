"""One child of `serve`, in a process group of its own so that all of it can be ended."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field


@dataclass
class Child:
    title: str
    arguments: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    keep_fds: tuple[int, ...] = ()

    def start(self) -> None:
        self.started = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "guestgraph_apaleo.serving.child", *self.arguments],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | self.environment,
            stdin=subprocess.PIPE,
            pass_fds=self.keep_fds,
            start_new_session=True,
        )

    def is_dead(self) -> bool:
        return self.process.poll() is not None

    def ask_to_stop(self) -> None:
        """Only the leader: a django-q2 cluster hangs if its whole group gets the signal."""
        self.process.terminate()

    def end(self, deadline: float = 0) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(max(deadline - time.monotonic(), 0))
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
