"""A TCP proxy before the database, which can leave the open sessions open and silent.

It is a process of its own, so that the test's threads do not slow every query.
"""

import asyncio
import subprocess
import sys
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from tests.harness.databases import with_port


class Proxy:
    def __init__(self, popen, url):
        self.popen, self.url = popen, with_port(url, int(popen.stdout.readline()))

    def silence(self):
        """Until one side closes it, each keeps whatever locks it holds. New sessions work."""
        print(file=self.popen.stdin, flush=True)
        self.popen.stdout.readline()


@contextmanager
def proxy_to(url):
    server, pipe = urlsplit(url), subprocess.PIPE
    command = [sys.executable, "-m", __name__, server.hostname, str(server.port or 5432)]
    root = __file__.removesuffix("tests/harness/proxy.py")
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=root) as popen:
        try:
            yield Proxy(popen, url)
        finally:
            popen.kill()


async def relay(host, port):
    silencings = 0

    async def copy(source, sink, opened_after):
        with suppress(OSError):
            while data := await source.read(2**16):
                if opened_after == silencings:
                    sink.write(data)
        sink.close()

    async def session(from_client, to_client):
        with suppress(OSError):
            from_server, to_server = await asyncio.open_connection(host, port)
            await asyncio.gather(
                copy(from_client, to_server, silencings), copy(from_server, to_client, silencings)
            )
        to_client.close()

    listener = await asyncio.start_server(session, "127.0.0.1", 0)
    print(listener.sockets[0].getsockname()[1], flush=True)
    while await asyncio.to_thread(sys.stdin.readline):
        silencings += 1
        print(flush=True)


if __name__ == "__main__":
    asyncio.run(relay(sys.argv[1], int(sys.argv[2])))
