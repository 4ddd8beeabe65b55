"""What the buttons on a connection's page ask and do."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.text import get_text_list

from connections import keys, pause, subscriptions
from connections.access import Clients
from connections.admin.base import ReadOnlyAdmin, telling_faults
from connections.admin.confirm import Confirmation
from connections.admin.scope import limit_of
from connections.clients.retry import BRIEFLY
from connections.models import Connection
from connections.templatetags.console import admin_url
from guestgraph_apaleo.web.errors import error_page
from sync.guest_ids.export import Export
from sync.guest_ids.feed import latest_cursor
from sync.guest_ids.spool import NoRoom
from sync.models import HeldGuestId, Run
from sync.runs import lifecycle
from sync.tenant import threshold
from sync.tenant.refill import refill


class FullSync(Confirmation):
    why = forms.CharField(required=False, max_length=300, help_text="Optional; shown on the run.")


class Download(Confirmation):
    format = forms.ChoiceField(choices=[("csv", "CSV"), ("ndjson", "One JSON object a line")])


class Refill(Confirmation):
    name = forms.CharField(label="Type the connection's name")

    def __init__(self, request: HttpRequest, connection: Connection) -> None:
        super().__init__(request)
        self.connection = connection

    def clean_name(self) -> str:
        if self.cleaned_data["name"] != self.connection.name:
            raise forms.ValidationError("That is not its name.")
        return self.connection.name


def what_a_sync_sends(request: HttpRequest, connection: Connection) -> str:
    config = connection.config
    warning = (
        f"A full sync sends every guest of the Apaleo account {config.apaleo_account} to the "
        f"engine at {config.engine_base_url}, into the tenant of this connection's engineApiKey. "
        "A sync cannot be undone: the engine deletes nothing."
    )

    # A limited user learns neither the names nor the number of the others.
    limit = limit_of(request)
    names = keys.other_users(connection)
    shown = [name for name in names if limit is None or name in limit]
    if len(shown) < len(names):
        shown.append("another connection")
    if shown:
        others = get_text_list([*shown], "and")
        warning += (
            f"\n\nThe same engineApiKey is used by {others}, so their guests will be mixed in one "
            "tenant. If that is not meant, correct the key in the connections file and reload."
        )
    return warning


class ConnectionButtons(ReadOnlyAdmin):
    buttons = [
        "full_sync",
        "reconcile",
        "refresh",
        "export",
        "pause",
        "resume",
        "remove",
        "restore",
        "refill",
        "raise_threshold",
    ]

    def full_sync(self, request: HttpRequest, connection: Connection) -> HttpResponse:
        form = FullSync(request)
        if form.is_valid():
            return self.start(request, connection, Run.Kind.FULL, form.cleaned_data["why"])
        return form.ask(
            f"Start a full sync of {connection}?",
            "It reads every reservation and booking from Apaleo, and sends those whose people "
            "have changed. New changes in Apaleo are still sent while it runs.",
            "Start the full sync",
        )

    def reconcile(self, request: HttpRequest, connection: Connection) -> HttpResponse:
        return self.start(request, connection, Run.Kind.RECONCILE)

    def refresh(self, request: HttpRequest, connection: Connection) -> HttpResponse:
        return self.start(request, connection, Run.Kind.REFRESH)

    def start(
        self, request: HttpRequest, connection: Connection, kind: Run.Kind, why: str = ""
    ) -> HttpResponse:
        by = request.user.get_username()
        why_shown = why or "asked in the console"
        asked_at = timezone.now()
        with telling_faults(request, "Nothing was started.", connection, f"start a {kind.label}"):
            try:
                run = lifecycle.start(connection, kind, by, why_shown)
            except lifecycle.RunInProgress as busy:
                run = busy.run
            if run.started_at < asked_at or run.started_by != by:
                messages.warning(request, f"Nothing new was started: this {run} was running.")
                return redirect(admin_url(run))
            self.record(request, connection.name, f"asked for a {kind.label}", why, run)
            # In the past tense, since a message stays while the page beneath it moves on.
            messages.success(request, f"You started the {run}.")
            return redirect(admin_url(run))
        return redirect(admin_url(connection))

    def export(self, request: HttpRequest, connection: Connection) -> HttpResponseBase:
        form = Download(request)
        if form.is_valid():
            export = Export(connection, form.cleaned_data["format"], request.user.get_username())
            try:
                return export.as_response()
            except NoRoom as no_room:
                refusal = error_page(503, "The export cannot be made now", str(no_room))
                refusal["Retry-After"] = no_room.retry_after
                return refusal
        return form.ask(
            f"Export the guest ids of {connection}?",
            "The file has one row for each person on a reservation or booking, with their guest "
            "id. To keep a copy current, follow the API's feed of changes from the cursor "
            f"{latest_cursor(connection)}, or from the cursor in the file's name.",
            "Download",
        )

    def pause(self, request: HttpRequest, connection: Connection) -> HttpResponse | None:
        if connection.paused_at:
            messages.info(request, f"{connection} was paused already.")
            return None

        form = Confirmation(request)
        if not form.is_valid():
            return form.ask(
                f"Pause {connection}?",
                "Nothing is sent to the engine until you resume it, even after a restart. Changes "
                "in Apaleo are not lost: they wait, and are sent then.",
                "Pause the connection",
            )
        pause.pause(connection.name, request.user.get_username())
        messages.success(request, f"You paused {connection}.")
        return None

    def resume(self, request: HttpRequest, connection: Connection) -> HttpResponse | None:
        if not connection.paused_at:
            messages.info(request, f"{connection} was not paused.")
            return None

        # The answer is about the entry that the question was asked for.
        form = Confirmation(request)
        asked_for = request.POST.get("entry", connection.entry_hash)
        is_answered = form.is_valid() and asked_for == connection.entry_hash
        must_ask = connection.questioned_key_hash or not connection.sync_state.has_records
        if must_ask and not is_answered:
            if form.is_bound:
                messages.warning(
                    request, "Its entry in the file has changed, so it was not resumed."
                )
            return form.ask(
                f"Resume {connection}, and start its first sync?",
                f"It has never filled this tenant. {what_a_sync_sends(request, connection)}",
                "Resume and sync",
                entry=connection.entry_hash,
            )
        pause.resume(connection, request.user.get_username(), share_tenant=is_answered)
        messages.success(request, f"You resumed {connection}.")
        return None

    def remove(self, request: HttpRequest, connection: Connection) -> HttpResponse | None:
        form = Confirmation(request)
        if not form.is_valid():
            return form.ask(
                f"Remove the subscription of {connection}?",
                "Apaleo stops reporting changes as they happen, so they reach the engine only with "
                "the next reconciliation or full sync. This lasts until you restore it or restart "
                "the connector. Restoring it starts a full sync.",
                "Remove the subscription",
            )
        lead = "The subscription was not removed."
        with telling_faults(request, lead, connection, "remove the subscription"):
            subscriptions.remove(connection)
            self.record(request, connection.name, "removed the subscription")
            messages.success(request, "You removed the subscription.")
        return None

    def restore(self, request: HttpRequest, connection: Connection) -> None:
        lead = "The subscription was not restored."
        with telling_faults(request, lead, connection, "restore the subscription"):
            subscriptions.restore(connection)
            self.record(request, connection.name, "restored the subscription")
            messages.success(request, "You restored the subscription.")

    def raise_threshold(self, request: HttpRequest, connection: Connection) -> HttpResponse | None:
        form = Confirmation(request)
        if not form.is_valid():
            wanted = threshold.threshold_for(connection.tenant.most_records)
            return form.ask(
                f"Raise the review threshold of {connection} to {wanted:,}?",
                "A regular who was split becomes one guest again with their next stay. The setting "
                "holds for every source of the tenant: a contact that another system puts on many "
                "people will join that many of them before the engine asks for a review.",
                "Raise the threshold",
            )
        with telling_faults(request, "Nothing was changed.", connection, "raise the threshold"):
            clients = Clients.unchecked(connection, BRIEFLY)
            records = connection.tenant.most_records
            in_force = threshold.raise_when_asked(clients, records, request.user.get_username())
            messages.success(request, f"The tenant's review threshold is now {in_force:,}.")
        return None

    def refill(self, request: HttpRequest, connection: Connection) -> HttpResponse | None:
        form = Refill(request, connection)
        if not form.is_valid():
            held = HeldGuestId.objects.filter(connection=connection).count()
            return form.ask(
                f"Refill {connection}?",
                f"The connector forgets what it has sent, and drops its {held:,} guest "
                f"id{pluralize(held)}, all choices on split guests and all dismissals. Deliveries "
                f"stay. Then it syncs again.\n\n{what_a_sync_sends(request, connection)}",
                "Forget and refill",
            )
        with telling_faults(request, "Nothing was changed.", connection, "refill the tenant"):
            run = refill(connection, request.user.get_username())
            messages.success(request, f"You started the refill, with this {run}.")
            return redirect(admin_url(run))
        return None
