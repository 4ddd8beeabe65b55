"""A Django view that does one insert and nothing else, under the product's gunicorn options."""

import socket
import sys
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
    from guestgraph_apaleo.serving.web_server import WebServer

    def insert(request):
        Delivery.objects.create(connection_id="bare", event_id=uuid4(), reason=len(request.body))
        return HttpResponse(status=202)

    class BareServer(WebServer):
        def load(self):
            return WSGIHandler()

    urlpatterns = [path("", insert)]
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    BareServer(listener.detach()).run()
