"""The call that tries the alert channels."""

from rest_framework.fields import BooleanField, CharField, IntegerField
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from connections.activity import BY_API
from guestgraph_apaleo.api.schema import operation
from guestgraph_apaleo.api.serializers import Shape, TextOrNull
from guestgraph_apaleo.monitoring.channels import send_test


class AlertChannel(Shape):
    position = IntegerField(help_text="Its place in CONNECTOR_ALERT_URLS, from 1.")
    scheme = CharField()
    worked = BooleanField()
    failure = TextOrNull(help_text="What kind of failure it was, in words. Null if it worked.")


class AlertTest(Shape):
    worked = BooleanField(help_text="Whether there is a channel, and every one took the message.")
    channels = AlertChannel(many=True)


class TestAlert(APIView):
    @operation("testAlert", "Send a test message to each alert channel", {200: AlertTest})
    def post(self, request: Request) -> Response:
        outcomes = send_test(BY_API)
        worked = bool(outcomes) and all(outcome.worked for outcome in outcomes)
        return Response(AlertTest({"worked": worked, "channels": outcomes}).data)
