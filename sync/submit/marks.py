"""Keeps two workers from giving one contact to two people at the same time.

A lookup cannot show a record that is still on its way. So a submission marks each identifier that
it is about to send, and each guest that it joins, together with the person. A version that meets
such a mark for anyone else waits, and is looked up again. The marks are short keyed hashes whose
key is not in the database.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from uuid import UUID

from django.utils import timezone

from connections.clients.engine import INGEST_TIMEOUT
from connections.config import Config
from sync.mapping.versions import Key
from sync.models import Marks
from sync.models.marks import KEPT_FOR, mark_of, tenant_of
from sync.models.tenant import NEAR_THRESHOLD
from sync.people.directory import Directory
from sync.people.plan import Plan

# How long the engine may go on storing a request that it has not answered.
MARKS_TERM = timedelta(seconds=2 * INGEST_TIMEOUT)
# Marks that are older than this are renewed before a request begins, so that they outlast it.
RENEW_AFTER = timedelta(seconds=30)

Pair = tuple[str, str]
"""The mark of an identifier or a guest, and that of the person."""


def place(
    config: Config,
    token: UUID,
    plans: Mapping[Key, Plan],
    looked_up_at: datetime,
    own_tokens: Collection[UUID],
    directory: Directory,
) -> set[Key]:
    """Marks what these plans send, and returns the versions that have to wait.

    The plans have taken the submissions with `own_tokens` into account, so those hold nothing up.
    """
    if not plans:
        return set()
    tenant = tenant_of(config)
    pairs = {key: pairs_of(plan, config, directory) for key, plan in plans.items()}

    # Each worker writes before it reads, so of two that meet, at least one sees the other.
    ours = Marks.objects.create(
        claim=token, tenant=tenant, pairs=flatten(pairs), open_until=timezone.now() + MARKS_TERM
    )
    unseen_by_lookups = Marks.objects.open_after(config, looked_up_at)
    waiting: set[Key] = set()
    for theirs in unseen_by_lookups.exclude(claim__in=[token, *own_tokens]):
        people_by_mark = defaultdict(set)
        for mark, person in theirs.pairs:
            people_by_mark[mark].add(person)
        # A version waits if it wants something that they have marked only for others.
        for key, wanted in pairs.items():
            for mark, person in wanted:
                if mark in people_by_mark and person not in people_by_mark[mark]:
                    waiting.add(key)

    # As in a process that was suspended: marks that its lookups missed may be deleted by now.
    if timezone.now() - looked_up_at >= KEPT_FOR:
        waiting = set(plans)

    if waiting == plans.keys():
        ours.delete()
    elif waiting:
        ours.pairs = flatten({key: pairs[key] for key in plans if key not in waiting})
        ours.save(update_fields=["pairs"])

    Marks.objects.filter(tenant=tenant).expired().delete()
    return waiting


def renew(token: UUID) -> bool:
    """False if they have lapsed, and so may have been passed over by another worker."""
    still_open = Marks.objects.open().filter(claim=token)
    return bool(still_open.update(open_until=timezone.now() + MARKS_TERM))


def close(token: UUID) -> None:
    """The engine has answered, so lookups from now on show these records."""
    Marks.objects.filter(claim=token).update(open_until=timezone.now())


def pairs_of(plan: Plan, config: Config, directory: Directory) -> list[Pair]:
    pairs = []
    for record in plan.values():
        details = record.entry.details
        name = (details.first_name, details.last_name, details.sex, details.born)
        contacts = (details.email, details.phone, details.document, tuple(details.home or ()))
        person = mark_of(repr((name, contacts)), config)

        values = [identifier.value for identifier in record.identifiers] + record.joined_ids
        pairs += [(mark_of(value, config), person) for value in values]

        # Two workers' records of one regular could pass the threshold together, though neither's
        # do alone. So near it, her other stays wait too, and are then counted again.
        records = record.guest.current.record_count
        if records > 1 and records >= NEAR_THRESHOLD * directory.review_threshold:
            stay = mark_of(str(record.entry.key), config)
            pairs += [(mark_of(f"records of {value}", config), stay) for value in values]
        # The same name on another booking must wait too, to find this guest in the circle.
        if record.is_new_to_circles:
            booking = mark_of(record.entry.booking_id, config)
            pairs.append((mark_of(details.plain_name, config), booking))
    return pairs


def flatten(pairs: Mapping[Key, list[Pair]]) -> list[Pair]:
    return sorted({pair for of_version in pairs.values() for pair in of_version})
