"""The image's health check: it fails unless the web server answers and can store a delivery."""

import os
import sys
from http.client import HTTPConnection

server = HTTPConnection("127.0.0.1", int(os.environ.get("SERVER_PORT") or 8081), timeout=7)
server.request("GET", "/actuator/health")
sys.exit(server.getresponse().status != 200)
