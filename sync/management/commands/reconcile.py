from sync.management.foreground import RunCommand
from sync.models import Run


class Command(RunCommand):
    help = "Read the reservations modified since the sync points, and submit what changed."
    kind = Run.Kind.RECONCILE
