"""nginx on loopback, with the settings that the manual gives."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.harness.processes import eventually, free_port
from tests.test_docs import block

PROGRAM = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
IS_OPTIONAL = not os.environ.get("CI")
SETTINGS = """\
daemon off;
master_process off;
pid nginx.pid;
error_log error.log;
events {{}}
http {{
    access_log access.log;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port};
        {recipe}
        {more}
    }}
}}
"""


@contextmanager
def proxying(connector_port, folder, more=""):
    """Gives its URL. Its logs are `access.log` and `error.log` in the folder."""
    port = free_port()
    recipe = block("deployment.md", "nginx").replace(":8081", f":{connector_port}")
    folder.mkdir()
    (folder / "nginx.conf").write_text(SETTINGS.format(port=port, recipe=recipe, more=more))

    def listens():
        assert popen.poll() is None, (folder / "error.log").read_text()
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([PROGRAM, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as popen:
        try:
            eventually(listens, what="nginx starts")
            yield f"http://127.0.0.1:{port}"
        finally:
            popen.kill()
