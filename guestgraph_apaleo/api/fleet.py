"""The calls that steer the connector: reload, pause, resume, and a test of the alerts."""

from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework.fields import BooleanField, CharField, IntegerField
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from connections.activity import BY_API
from connections.config import configs
from connections.config.entries import path_segment
from connections.models import Connection
from connections.pause import pause, resume
from guestgraph_apaleo.api.schema import operation
from guestgraph_apaleo.api.serializers import Instance, Shape, TextOrNull
from guestgraph_apaleo.monitoring.channels import send_test
from guestgraph_apaleo.reload import reload


class Reloaded(Shape):
    reloaded = BooleanField(help_text="Whether every instance has.")
    instances = Instance(many=True)


class PauseState(Shape):
    paused = BooleanField()
    inFile = BooleanField(help_text="False for a connection that is yet to be added.")


class ResumeQuery(Shape):
    shareTenant = BooleanField(
        default=False, help_text="Confirms an engine key that another connection has used."
    )


def pause_state(connection: Connection) -> Response:
    return Response({"paused": bool(connection.paused_at), "inFile": connection.name in configs()})


def name_in(path: dict[str, Any]) -> str:
    try:
        return path_segment(path["connectionId"])
    except ValueError:
        raise Http404 from None


class Reload(APIView):
    @operation("reload", "Have every instance read its connections file again", Reloaded)
    def post(self, request: Request) -> Response:
        instances = reload(BY_API)
        reloaded = bool(instances) and all(instance.has_reloaded for instance in instances)
        return Response(Reloaded({"reloaded": reloaded, "instances": instances}).data)


class Pause(APIView):
    @operation("pause", "Pause a connection, also one that is yet to be added", PauseState, 404)
    def post(self, request: Request, **path: Any) -> Response:
        return pause_state(pause(name_in(path), BY_API))


class Resume(APIView):
    @operation(
        "resume", "Let a paused connection work again", PauseState, 404, 409, query=ResumeQuery
    )
    def post(self, request: Request, **path: Any) -> Response:
        connection = get_object_or_404(Connection, name=name_in(path))
        query = ResumeQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        resume(connection, BY_API, query.validated_data["shareTenant"])
        return pause_state(connection)


class AlertChannel(Shape):
    position = IntegerField(help_text="Its place in CONNECTOR_ALERT_URLS, from 1.")
    scheme = CharField()
    worked = BooleanField()
    failure = TextOrNull(help_text="What kind of failure it was, in words. Null if it worked.")


class AlertTest(Shape):
    worked = BooleanField(help_text="Whether there is a channel, and every one took the message.")
    channels = AlertChannel(many=True)


class TestAlert(APIView):
    @operation("testAlert", "Send a test message to each alert channel", AlertTest)
    def post(self, request: Request) -> Response:
        outcomes = send_test(BY_API)
        worked = bool(outcomes) and all(outcome.worked for outcome in outcomes)
        return Response(AlertTest({"worked": worked, "channels": outcomes}).data)
