"""The guests whose contacts were withheld from others most often. No value is stored or shown."""

from collections import defaultdict
from typing import Any

from django.contrib import admin
from django.db.models import Case, Count, Exists, F, Min, OuterRef, Q, Value, When, Window
from django.db.models.functions import DenseRank
from django.http import HttpRequest
from django.template.defaultfilters import pluralize
from django.utils.html import format_html_join
from django.utils.text import capfirst

from connections.admin import filters
from connections.admin.base import ReadOnlyAdmin
from connections.admin.changelist import UncountedList, column
from sync.admin import advice
from sync.models import WithheldContact
from sync.people.plan import Reason
from sync.templatetags.objects import guest_link, object_link, slot_link

EXAMPLES = 3
GROUP = ("connection_id", "guest_id", "why_no_guest")
WITHOUT_GUEST = {
    Reason.SHARED.value: "Not known yet; the next refresh asks the engine",
    Reason.PLACEHOLDER.value: "Nobody known: left on placeholder names",
    Reason.FILLER.value: "Nobody: filler values",
    Reason.RELAY.value: "Nobody: relay addresses of online agencies",
    Reason.INVALID.value: "Nobody: phone numbers that cannot be read",
    Reason.IGNORED.value: "Nobody: contacts that the tenant ignores",
}


class ByKind(filters.ByCondition):
    title = parameter_name = "kind"
    conditions = {label: Q(kind=kind) for kind, label in WithheldContact.KINDS.items()}


class ByReason(filters.ByCondition):
    title = parameter_name = "reason"
    conditions = {reason.lower(): Q(reason=reason) for reason in Reason}


class MostShared(UncountedList):
    """One row for each guest of a connection. Contacts with no guest follow, a row a reason."""

    def get_results(self, request: HttpRequest) -> None:
        why_no_guest = Case(When(guest_id="", then=F("reason")), default=Value(""))
        withheld = self.queryset.annotate(why_no_guest=why_no_guest)
        by_kind = {kind: Count("pk", filter=Q(kind=kind)) for kind in WithheldContact.KINDS}
        groups = withheld.values(*GROUP).annotate(
            slots=Count("source_record_id", distinct=True), first=Min("pk"), **by_kind
        )
        lacks_guest = Case(When(guest_id="", then=1), default=0)
        self.queryset = groups.order_by(lacks_guest, "-slots", "first")
        super().get_results(request)

        # The newest objects of each group on this page, in one query.
        shown = withheld.filter(
            connection__in={group["connection_id"] for group in self.result_list},
            guest_id__in={group["guest_id"] for group in self.result_list},
        )
        rank = Window(DenseRank(), partition_by=GROUP, order_by="-object_id")
        newest = shown.annotate(rank=rank).filter(rank__lte=EXAMPLES).select_related("object")
        examples = defaultdict(list)
        for note in newest.order_by("-object_id"):
            examples[note.connection_id, note.guest_id, note.why_no_guest].append(note.object)

        rows = []
        for group in self.result_list:
            name, guest_id, reason = (group[field] for field in GROUP)
            row: Any = WithheldContact(connection_id=name, guest_id=guest_id, reason=reason)
            row.slots = group["slots"]
            row.kinds = [label for kind, label in WithheldContact.KINDS.items() if group[kind]]
            row.examples = list(dict.fromkeys(examples[name, guest_id, reason]))
            rows.append(row)
        self.result_list = rows


@admin.register(WithheldContact)
class WithheldAdmin(ReadOnlyAdmin):
    heading = "Shared contacts"
    lead = (
        "Guests whose email, phone or id document was also entered for other people, and was "
        "withheld from those. The most shared come first. To see a value, open an example in "
        "Apaleo."
    )
    when_empty = "Nothing is withheld. Each contact that was sent identifies one person."
    list_display = ["whose", "what", "times", "of_connection", "example_objects"]
    list_filter = [filters.ByConnection, ByKind, ByReason]
    page_links = ("More shared", "Less shared")
    views = ["changelist"]

    what = column("kind", lambda row: capfirst(", ".join(row.kinds)))
    times = column("withheld from", lambda row: f"{row.slots:,} record{pluralize(row.slots)}")

    # For single rows, on the pages of an object and of a guest.
    slot_name = column("role", lambda row: capfirst(str(row.slot)))
    about = column("stay and role", slot_link)
    contact = column("kind", lambda row: capfirst(row.get_kind_display()))
    why = column("why", advice.explain)
    remedy = column("what the desk can do", advice.advise)

    def listed(self, rows: Any) -> Any:
        merged_since = rows.with_own_guest().filter(own_guest_id=F("guest_id"))
        return rows.current().exclude(Exists(merged_since.filter(pk=OuterRef("pk"))))

    def get_changelist(self, request: HttpRequest, **options: Any) -> type[UncountedList]:
        return MostShared

    @admin.display(description="guest who has it")
    def whose(self, row: WithheldContact) -> str:
        if row.guest_id:
            return guest_link(row.connection_id, row.guest_id)
        return WITHOUT_GUEST.get(row.reason, "")

    @admin.display(description="guest who has it")
    def holder(self, row: WithheldContact) -> str:
        if row.guest_id or row.reason == Reason.SHARED:
            return self.whose(row)
        if row.reason == Reason.PLACEHOLDER:
            return "Nobody known"
        return "Nobody"

    def example_objects(self, row: Any) -> str:
        links = [(object_link(example),) for example in row.examples]
        return format_html_join(", ", "{}", links)
