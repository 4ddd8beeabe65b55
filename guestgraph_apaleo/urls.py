from importlib import import_module

from django.contrib import admin
from django.urls import include, path
from django.views.decorators.csrf import csrf_exempt
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from deliveries.views import receive
from guestgraph_apaleo.api import fleet, guests, splits
from guestgraph_apaleo.api import views as api
from guestgraph_apaleo.web import errors, views

# These register the console's pages. Discovery would add django-q2's, which run any function.
for pages in (
    "sync.admin",
    "deliveries.admin",
    "guestgraph_apaleo.admin.accounts",
    "guestgraph_apaleo.admin.activity",
    "guestgraph_apaleo.admin.connection",
):
    import_module(pages)

of_a_connection = [
    path("sync/full", api.FullSync.as_view()),
    path("sync/reconcile", api.Reconcile.as_view()),
    path("refresh", api.Refresh.as_view()),
    path("refill", api.Refill.as_view()),
    path("runs", api.Runs.as_view()),
    path("runs/<uuid:runId>", api.OneRun.as_view()),
    path("runs/<uuid:runId>/cancel", api.CancelRun.as_view()),
    path("subscription", api.Subscription.as_view()),
    path("objects/<str:type>/<str:id>", api.OneObject.as_view()),
    path("deliveries", api.Deliveries.as_view()),
    path("deliveries/retry", api.RetryDeliveries.as_view()),
    path("splits", api.Splits.as_view()),
    path("splits/decide", splits.DecideSplit.as_view()),
    path("pause", fleet.Pause.as_view()),
    path("resume", fleet.Resume.as_view()),
    path("changes", guests.Changes.as_view()),
    path("held-ids", guests.HeldIds.as_view()),
    path("export", guests.Export.as_view()),
    path("guests/<str:guestId>/records", guests.Records.as_view()),
    path("guests/<str:guestId>/erase", guests.Erase.as_view()),
    path("left-in-engine", guests.LeftInEngine.as_view()),
]

to_console = csrf_exempt(
    RedirectView.as_view(pattern_name="admin:index", http_method_names=["get", "head"])
)

urlpatterns = [
    path("apaleo/events/<str:secret>", receive),
    path("actuator/health", views.health),
    path("status", api.Status.as_view()),
    path("reload", fleet.Reload.as_view()),
    path("alerts/test", fleet.TestAlert.as_view()),
    path("metrics", api.Metrics.as_view()),
    path("connections/<str:connectionId>/", include(of_a_connection)),
    path("api-docs", SpectacularJSONAPIView.as_view(), name="schema"),
    path("docs", SpectacularSwaggerSplitView.as_view()),
    path("", to_console),
    path("admin", to_console),
    path("admin/", admin.site.urls),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
