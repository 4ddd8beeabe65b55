"""The views of the ops API. They call what the commands and the console call."""

from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import pluralize
from prometheus_client import CONTENT_TYPE_LATEST
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from connections import activity, subscriptions
from connections.activity import BY_API
from connections.config import configs
from connections.models import Connection
from deliveries.models import Delivery
from guestgraph_apaleo.api import serializers
from guestgraph_apaleo.api.paging import DeliveryQuery, PageQuery, Pages, page_of
from guestgraph_apaleo.api.schema import operation
from guestgraph_apaleo.api.token import OpsOrReadToken
from guestgraph_apaleo.monitoring import metrics
from guestgraph_apaleo.monitoring.status import statuses
from sync.mapping.versions import Key
from sync.models import ApaleoObject, HeldGuestId, Run
from sync.runs import lifecycle
from sync.tenant.refill import refill


class Status(APIView):
    @operation("getStatus", "The status of every connection", serializers.Status)
    def get(self, request: Request) -> Response:
        return Response(serializers.Status(serializers.fleet(statuses())).data)


class Metrics(APIView):
    @operation("getMetrics", "Prometheus metrics", {(200, "text/plain"): str})
    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(metrics.exposition(), content_type=CONTENT_TYPE_LATEST)


class OfConnection(APIView):
    def initial(self, request: Request, *args: Any, **path: Any) -> None:
        super().initial(request, *args, **path)
        if path["connectionId"] not in configs():
            raise Http404
        self.connection = get_object_or_404(Connection, name=path["connectionId"])

    def query(self, shape: type[serializers.Shape]) -> dict[str, Any]:
        serializer = shape(data=self.request.query_params)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def start(self, kind: Run.Kind) -> Response:
        run = lifecycle.start(self.connection, kind, BY_API)
        self.record(f"asked for a {kind.label}", run)
        return Response(serializers.RunStarted(run).data, status=202)

    def record(self, what: str, run: Run | None = None) -> None:
        activity.record(self.connection.name, BY_API, what, run=run)

    def run(self) -> Run:
        return get_object_or_404(Run, connection=self.connection, id=self.kwargs["runId"])


class FullSync(OfConnection):
    @operation("startFullSync", "Start a full sync", {202: serializers.RunStarted}, 404, 409)
    def post(self, request: Request, **path: Any) -> Response:
        return self.start(Run.Kind.FULL)


class Reconcile(OfConnection):
    @operation(
        "startReconciliation", "Start a reconciliation", {202: serializers.RunStarted}, 404, 409
    )
    def post(self, request: Request, **path: Any) -> Response:
        return self.start(Run.Kind.RECONCILE)


class Refresh(OfConnection):
    @operation(
        "startRefresh",
        "Start a refresh, or name the open one",
        {202: serializers.RunStarted},
        404,
        409,
    )
    def post(self, request: Request, **path: Any) -> Response:
        return self.start(Run.Kind.REFRESH)


class Refill(OfConnection):
    @operation(
        "refill",
        "Drop all held guest ids and hashes, and start a full sync into the configured tenant",
        {202: serializers.RunStarted},
        404,
        409,
        502,
    )
    def post(self, request: Request, **path: Any) -> Response:
        run = refill(self.connection, BY_API)
        return Response(serializers.RunStarted(run).data, status=202)


class Runs(OfConnection):
    @operation("listRuns", "Runs, newest first", page_of(serializers.Run), 404, query=PageQuery)
    def get(self, request: Request, **path: Any) -> Response:
        rows = Run.objects.filter(connection=self.connection)
        return Pages(rows, self.query(PageQuery), "started_at").respond(request, serializers.Run)


class OneRun(OfConnection):
    @operation("getRun", "A run's progress and outcome", serializers.Run, 404)
    def get(self, request: Request, **path: Any) -> Response:
        return Response(serializers.Run(self.run()).data)


class CancelRun(OfConnection):
    @operation("cancelRun", "Cancel a run; a finished one stays as it is", serializers.Run, 404)
    def post(self, request: Request, **path: Any) -> Response:
        run = self.run()
        if not run.finished_at:
            lifecycle.cancel(run, BY_API)
            self.record(f"cancelled the {run.get_kind_display()}", run)
        return Response(serializers.Run(run).data)


class Subscription(OfConnection):
    @operation(
        "removeSubscription",
        "Remove the subscription",
        serializers.SubscriptionRemoved,
        404,
        409,
        502,
    )
    def delete(self, request: Request, **path: Any) -> Response:
        removed, endpoint = subscriptions.remove(self.connection)
        self.record("removed the subscription")
        body = serializers.SubscriptionRemoved(removed, context={"endpoint": endpoint})
        return Response(body.data)

    @operation(
        "restoreSubscription",
        "Restore the subscription",
        serializers.SubscriptionState,
        404,
        409,
        502,
    )
    def put(self, request: Request, **path: Any) -> Response:
        restored = subscriptions.restore(self.connection)
        self.record("restored the subscription")
        return Response(serializers.SubscriptionState(restored).data)


class OneObject(OfConnection):
    authentication_classes = [OpsOrReadToken]

    @operation("getObject", "A reservation or booking, with its held ids", serializers.Object, 404)
    def get(self, request: Request, **path: Any) -> Response:
        key = Key(path["type"], path["id"])
        if not str(key).isprintable():
            raise Http404
        row = ApaleoObject.objects.named(self.connection, [key]).first()
        if row is None:
            # A delivery can wait, in an outage, for an object that was never read.
            if not Delivery.objects.filter(connection=self.connection).about(key).exists():
                raise Http404
            row = ApaleoObject(connection=self.connection, object_type=key.type, object_id=key.id)
        return Response(serializers.Object(row).data)


class Deliveries(OfConnection):
    @operation(
        "listDeliveries",
        "Deliveries, newest first",
        page_of(serializers.Delivery),
        404,
        query=DeliveryQuery,
    )
    def get(self, request: Request, **path: Any) -> Response:
        query = self.query(DeliveryQuery)
        rows = Delivery.objects.filter(connection=self.connection)
        if "state" in query:
            rows = rows.with_status(query["state"])
        return Pages(rows.shown(), query).respond(request, serializers.Delivery)


class RetryDeliveries(OfConnection):
    @operation("retryDeliveries", "Make every pending delivery due now", serializers.Retried, 404)
    def post(self, request: Request, **path: Any) -> Response:
        pending = Delivery.objects.filter(connection=self.connection).pending()
        retried = pending.count()
        objects = pending.targets().retry_now()
        if objects:
            noun = pluralize(objects, "reservation or booking,reservations or bookings")
            self.record(f"asked to retry {objects:,} {noun}")
        return Response({"retried": retried})


class Splits(OfConnection):
    @operation(
        "listSplits",
        "Held ids that await a person",
        page_of(serializers.Split),
        404,
        query=PageQuery,
    )
    def get(self, request: Request, **path: Any) -> Response:
        rows = HeldGuestId.objects.filter(connection=self.connection).awaiting_person()
        pages = Pages(rows.select_related("object"), self.query(PageQuery))
        return pages.respond(request, serializers.Split)
