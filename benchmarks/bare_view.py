"""A Django view that does one insert and nothing else, on the product's web server."""

import os
import socket
import sys
from multiprocessing import get_context
from uuid import uuid4

import django
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpResponse
from django.urls import path

if __name__ == "__main__":
    settings.MIDDLEWARE, settings.ROOT_URLCONF = [], __name__
    settings.DATABASES["default"]["CONN_HEALTH_CHECKS"] = False
    django.setup()

    from deliveries.models import Delivery
    from guestgraph_apaleo.serving import web_server

    def insert(request):
        Delivery.objects.create(connection_id="bare", event_id=uuid4(), object_id=len(request.body))
        return HttpResponse(status=202)

    urlpatterns = [path("", insert)]
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))

    def serve():
        # As the product's have, since Linux may share the cores out by session.
        os.setsid()
        web_server.run(WSGIHandler(), listener)

    for _ in range(web_server.PROCESSES - 1):
        get_context("fork").Process(target=serve, daemon=True).start()
    serve()
